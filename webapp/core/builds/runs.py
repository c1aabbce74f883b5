"""Starting and stopping a build. A run is a task in its workspace's group chat."""

from sqlalchemy import update

from webapp.core.accounts.access import Actor, Right
from webapp.core.agents import roster
from webapp.core.builds import catalog, milestones, templates
from webapp.core.builds.tables import Build
from webapp.core.chats import cancellation, channels, events, tasks
from webapp.core.chats.tasks import Source, TaskRow
from webapp.core.workspaces import intake, workspaces
from webapp.infra.db import store
from webapp.infra.errors import Conflict, Invalid
from webapp.infra.text.i18n import _


def public_id(task_id: str) -> str:
    return f"run_{task_id.replace('-', '')}"


def start(actor: Actor, build: Build, message: str = "", *, retry_of: str | None = None) -> TaskRow:
    """Runs the follow-up, or without one the brief."""
    actor.require(Right.MANAGE)
    if len(message) > catalog.MAX_BRIEF:
        raise Invalid(_("Use at most %(limit)s characters.", limit=catalog.MAX_BRIEF), field="message")
    lead = roster.find_by_name(build.project_id, templates.get(build.template).agents[0])
    with store.transaction():
        workspaces.lock(build.project_id, build.workspace_id)
        channels.lock(build.channel.id)
        if retry_of and (earlier := intake.find_retry(actor, retry_of)):
            return earlier
        listing = catalog.get_by_project(build.project_id)
        if listing.status == "running":
            raise Conflict(_("This build is running. Wait for it to end, or stop it first."), code="already_running")
        content = message if message.strip() else build.brief
        task = intake.accept(
            actor, build.channel, content, source=Source.BUILD, assignee_id=lead.id if lead else None, retry_of=retry_of
        )
        store.execute(update(Build).where(Build.project_id == build.project_id).values(run_id=task.id))
        milestones.started(listing)
    return task


def retry(actor: Actor, task: TaskRow) -> TaskRow:
    """A new run with the same request. As a mere message, it would stay off the live page."""
    intake.require_retryable(task)
    if task.source != Source.BUILD or not events.visible_of_task(task.channel_id, task.id):
        raise Conflict(_("This run cannot be tried again. Send a follow-up instead."))
    return start(actor, catalog.get_by_project(task.project_id).build, task.content, retry_of=task.id)


def stop(actor: Actor, build: Build) -> None:
    """Stopping a build that does not run is harmless."""
    actor.require(Right.MANAGE)
    cancellation.cancel_all(tasks.Task.id == build.run_id, reason=_("The build was stopped."))


def find_newest(build: Build) -> TaskRow | None:
    return tasks.find(build.run_id) if build.run_id else None


def record_end(task: TaskRow, _summary: str) -> None:
    its_build = update(Build).where(Build.project_id == task.project_id)
    if task.source == Source.BUILD and store.execute(its_build.values(outcome=task.status)):
        milestones.ended(catalog.get_by_project(task.project_id))
