"""The examples on /reference cover the management API, and work."""

import subprocess

import lxml.html
import pytest

from webapp.api.management.examples import EXAMPLES


@pytest.mark.sqlite_only
def test_each_management_route_has_an_example(app):
    routes = app.url_map.bind("")
    shown = [routes.match(f"/api/v1{each.path}".partition("?")[0], each.method, True)[0] for each in EXAMPLES]
    assert set(map(repr, shown)) == {
        repr(rule) for rule in app.url_map.iter_rules() if rule.rule.startswith("/api/v1/")
    }


def test_the_examples_work_in_a_shell(hall, project):
    page, task = lxml.html.fromstring(hall.http.get("/reference").text), project.send("work-group", "Hi", mode="plan")
    plan = project.plans("work-group", task["workspace_id"], wait=30)[0]
    names = {"PROJECT_ID": project.id, "WORKSPACE_ID": task["workspace_id"], "TASK_ID": task["task_id"]}
    names |= {"URL": hall.url, "KEY": project.key, "TOKEN": project.auth["token"], "CSRF": project.auth["csrfToken"]}
    commands = [each for each in map(str, page.xpath("//pre/code/text()")) if each.startswith("curl")]
    # These would reach other hosts, never end, or need a model that writes agents.
    runnable = [each for each in commands if not any(word in each for word in ('/test"', "/stream", "generate-files"))]
    assert len(runnable) > len(EXAMPLES)
    for command in runnable:
        shell = ["bash", "-c", f"{command} -s --noproxy '*' -o /dev/null -w '%{{http_code}}'"]
        done = subprocess.run(
            shell, env=hall.env | names | {"PLAN_ID": plan["plan_id"]}, capture_output=True, text=True
        )
        may_have_ended = any(word in command for word in ("/cancel", "/retry", "/confirm"))
        assert done.stdout in (("200", "409") if may_have_ended else ("200",)), command
