"""Against real services, for an operator who has credentials. CONTRIBUTING.md has the format of the two variables."""

import json
import os
import secrets

import pytest

from harness.api import data


def configured(variable):
    entries = json.loads(os.environ.get(variable, "[]"))
    skipped = [pytest.param(None, marks=pytest.mark.skip(reason=f"{variable} is not set"))]
    return [pytest.param(entry, id=entry["name"]) for entry in entries] or skipped


@pytest.mark.parametrize("provider", configured("REAL_PROVIDERS"))
def test_a_provider_answers_uses_a_tool_and_keeps_its_history(project, provider):
    data(project.v1.post("/providers", json=provider | {"isDefault": False}))
    model = data(project.v1.post(f"/providers/{provider['name']}/test"))["model"]
    agent = project.agent("read_file", provider=provider["name"], model=model)
    code, workspace = str(1000 + secrets.randbelow(9000)), data(project.api.post("/workspaces", json={}))["id"]
    data(project.v1.post("/workspace/file", json={"path": f"agents/{agent.name}/door.txt", "content": code}))
    assert code in project.ask(agent.channel, "Read the file door.txt and tell me the door code.", workspace)
    assert code in project.ask(agent.channel, "What was that code again?", workspace)


@pytest.mark.parametrize("channel", configured("REAL_CHANNELS"))
def test_a_mail_or_chat_service_takes_a_notice(project, channel):
    data(project.v1.post("/notify-channels", json=channel))
    tested = data(project.v1.post(f"/notify-channels/{channel['name']}/test"))
    assert tested["lastDeliveryAt"] and tested["lastError"] is None
