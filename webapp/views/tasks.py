"""A project's tasks: the list, and a live page for each."""

from typing import Any

from flask import g, render_template, url_for

from webapp.actions import tasks as actions
from webapp.core import usage
from webapp.core.accounts.access import Right
from webapp.core.admin import overview
from webapp.core.chats import plans, tasks
from webapp.views import activity, chats
from webapp.views.common.actions import performs
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.forms import read_form
from webapp.web.guards import needs

bp = project_blueprint("tasks")


@bp.get("/tasks")
@needs(Right.READ)
def index() -> str:
    only, area = activity.read_filter()
    page = actions.page_of(g.actor, read_form(actions.TaskQuery), only)
    names, reasons = overview.names_in(g.project.id, page["tasks"]), overview.failure_reasons(page["tasks"])
    return render_template("tasks/index.html", names=names, reasons=reasons, **page, **area)


@bp.get("/tasks/<task_id>")
@performs(actions.get_task)
def show(task: actions.TaskView) -> str:
    return render_template("tasks/show.html", **live_pane(task["task_id"]))


def live_pane(task_id: str) -> dict[str, Any]:
    """What tasks/_pane.html draws."""
    task = tasks.get(g.actor, task_id)
    chat = chats.show(task.channel, task=task)
    return {
        "chat": chat,
        "chat_url": url_for("search.place", task_id=task.id, _anchor=f"turn-{task.id}"),
        **_facts(actions.view_of(task)),
    }


def _facts(task: actions.TaskView) -> dict[str, Any]:
    waits_for = task["plan_id"] if task["status"] == tasks.Status.PLANNING else None
    return {
        "task": task,
        "names": overview.names_in(g.project.id, [task]),
        "spent": usage.of_task(task["task_id"]),
        "answer_by": waits_for and plans.get(g.actor, waits_for).expires_at,
    }
