import pytest

from harness.manual import examples, run_shell_example
from harness.model import script
from harness.seed import EMAIL, PASSWORD
from harness.waiting import unique
from webapp.infra.db.columns import new_id


@pytest.fixture
def elsewhere(page, model):
    """A page of another origin."""
    page.route("**/favicon.ico", lambda route: route.fulfill(status=204))
    page.goto(f"{model.url}/v1/models")
    return page


def followed(page, manual_page, arguments, show):
    """What `show` passes to `done`, when the page's `follow` is given it after these arguments."""
    (follow,) = examples(manual_page, "js")
    return page.evaluate(f"(given) => new Promise((done) => {{ {follow}; follow(...given, {show}) }})", arguments)


def test_the_first_task_works_as_pasted(hall, project, tmp_path):
    assert run_shell_example("docs/tasks-api.md", hall, tmp_path, KEY=project.key) == ["confirmed", "completed", "done"]


def test_a_channel_is_followed_from_another_origin(hall, project, elsewhere):
    workspace = new_id()
    task = project.send("work-group", script({"words": 5, "gap": 0.1}), workspace)
    arguments = [f"{hall.url}/openapi/projects/{project.id}", project.auth["token"], workspace, task["task_id"]]
    shown = followed(elsewhere, "docs/tasks-api.md", arguments, "(text, end) => end && done([text, end])")
    assert shown == ["w0 w1 w2 w3 w4 ", "completed"]


def test_the_first_agent_works_as_pasted(hall, project, tmp_path):
    printed = run_shell_example("docs/management-api.md", hall, tmp_path, KEY=project.key)
    assert printed == ["guide", "done", "done", "web:u-1:guide", "user", "assistant"]


def test_the_first_build_works_as_pasted_and_is_followed_from_another_origin(hall, tmp_path, elsewhere):
    slug = unique("bakery")
    *printed, run_id = run_shell_example(
        "docs/builds-api.md", hall, tmp_path, EMAIL=EMAIL, PASSWORD=PASSWORD, SLUG=slug
    )
    assert printed == [EMAIL, slug, "idle"]
    shown = followed(elsewhere, "docs/builds-api.md", [hall.url, slug], "(name, data) => name == 'done' && done(data)")
    assert shown == {"runId": run_id, "finalStatus": "completed"}
