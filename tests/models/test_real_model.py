"""A real model through the whole product. CONTRIBUTING.md says how to run it."""

import json
import os
import secrets

import pytest

from harness.api import data
from harness.waiting import unique
from webapp.core import files, usage
from webapp.core.files.scopes import Scope
from webapp.infra.db.columns import new_id

QUESTION = "Read the file door.txt and tell me the door code."


@pytest.mark.skipif("REAL_MODEL_URL" not in os.environ, reason="set REAL_MODEL_URL to try a real model")
@pytest.mark.timeout(1200)
def test_a_real_model_answers_from_a_file_that_it_reads(hall, project):
    name, workspace, code = unique("real"), new_id(), str(1000 + secrets.randbelow(9000))
    provider = {"baseUrl": os.environ["REAL_MODEL_URL"], "apiKey": os.environ.get("REAL_MODEL_KEY")}
    data(project.v1.post("/providers", json={"name": name, **provider}))
    agent = project.agent("read_file", provider=name, model=os.environ.get("REAL_MODEL", "local"))
    hall.inside(files.write, Scope.workspace(project.id, workspace), "door.txt", f"The door code is {code}.".encode())

    task = project.finish(project.send(agent.channel, QUESTION, workspace), seconds=1100)

    logs = project.logs(agent.channel, workspace)
    print(json.dumps(logs, indent=1, ensure_ascii=False))
    assert task["status"] == "completed", task["result_summary"]
    assert code in task["result_summary"], "only a call of read_file can have told the model this"
    assert hall.inside(usage.of_task, task["task_id"]).calls >= 2
