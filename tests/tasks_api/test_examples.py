import os
import subprocess

from tests.support.manual import examples
from tests.support.model import script
from webapp.core.columns import new_id


def test_the_manuals_walk_through_works_as_pasted(hall, project):
    (walk_through,) = examples("tasks-api.md", "sh")
    environment = os.environ | {"CREWHALL": hall.url, "KEY": project.key, "no_proxy": "*"}
    printed = subprocess.check_output(["bash", "-eo", "pipefail", "-c", walk_through], env=environment, text=True)
    assert printed.split() == ["confirmed", "completed", "done"]


def test_the_manuals_event_source_works_from_another_origin(hall, project, model, page):
    (follow,) = examples("tasks-api.md", "js")
    workspace = new_id()
    page.route("**/favicon.ico", lambda route: route.fulfill(status=204))
    page.goto(f"{model.url}/v1/models")
    task = project.send("work-group", script({"words": 5, "gap": 0.1}), workspace)
    arguments = [f"{hall.url}/openapi/projects/{project.id}", project.auth["token"], workspace, task["task_id"]]
    waiting = (
        f"(given) => new Promise((done) => {{ {follow}; follow(...given, (text, end) => end && done([text, end])) }})"
    )
    assert page.evaluate(waiting, arguments) == ["w0 w1 w2 w3 w4 ", "completed"]
