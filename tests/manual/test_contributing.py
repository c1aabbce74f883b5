"""The examples of CONTRIBUTING.md, added to a copy of the source in which nothing else is changed."""

import shutil

import pytest

from harness.api import data
from harness.hall import Hall
from harness.manual import examples
from webapp.infra.db.columns import new_id
from webapp.infra.process.config import ROOT


@pytest.fixture(scope="module")
def extended(tmp_path_factory, model):
    source = tmp_path_factory.mktemp("source")
    for folder in ("webapp", "jobs", "templates", "static"):
        shutil.copytree(ROOT / folder, source / folder)
    shutil.copy(ROOT / "wsgi.py", source)
    for example in examples("CONTRIBUTING.md", "python"):
        with (source / example.splitlines()[0].removeprefix("# ")).open("x") as new_file:
            new_file.write(example)
    with Hall(tmp_path_factory.mktemp("hall"), model) as hall:
        hall.env["PYTHONPATH"] = str(source)
        yield hall.start().set_up()


@pytest.fixture
def project(extended):
    return extended.new_project()


@pytest.fixture
def shown(extended):
    """The HTML that the administrator gets at an address."""
    administrator = extended.sign_in()
    return lambda address: administrator.get(address).raise_for_status().text


def test_a_tool_is_one_file(project, shown):
    agent, workspace = project.agent("write_file", "count_words"), new_id()
    project.use(agent, "write_file", workspace, path="note.txt", content="one two three")
    assert project.use(agent, "count_words", workspace, path="note.txt") == "3"
    assert "Count words" in shown(project.url(f"agents/{agent.name}/settings"))


def test_a_preset_is_one_file(shown):
    assert "Acme Cloud" in shown("/admin/providers")
    assert "https://api.acme.example/v1" in shown("/admin/connect/acme")


def test_a_wire_format_is_one_file(project, shown, receiver):
    receiver.answers = [(200, 'data: {"text": "Hello "}\n\ndata: {"text": "there", "end": true}\n\n')]
    data(project.v1.post("/providers", json={"name": "acme", "kind": "acme", "baseUrl": receiver.url}))
    assert project.invoke(project.agent(provider="acme", model="acme-large"), "Hi") == "Hello there"
    (request,) = receiver.requests
    assert (request.path, request.json["model"]) == ("/v1/generate", "acme-large")
    assert "Acme Generate" in shown("/admin/providers/acme")


def test_a_notify_channel_is_one_file(project, shown, receiver):
    project.allow("http", receiver.url)
    data(project.v1.post("/notify-channels", json={"name": "On call", "type": "pager", "url": receiver.url}))
    assert project.use(project.agent("notify"), "notify", content="Wake up") == "Sent to On call."
    assert [request.json for request in receiver.requests] == [{"page": "Wake up"}]
    assert "Acme Pager" in shown(project.url("notify/new/pager"))
