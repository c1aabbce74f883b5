"""What a build adds to an ordinary run: the brief, a commit after each change, and a built site and its picture."""

import contextlib
from collections.abc import Iterator

from sqlalchemy import update

from jobs.builds import bundler, tools
from jobs.engine import hooks, toolbox
from jobs.engine.run import Run
from jobs.tools.base import Result, Tool
from webapp.core.builds import catalog, commits, history, milestones, screenshots, site
from webapp.core.builds.tables import Build, Commit, Screenshot
from webapp.core.chats import events, tasks
from webapp.core.chats.event_types import CommitMade, ErrorReport, Event, Kind, Payload, ScreenshotTaken, ToolResponse
from webapp.core.chats.plans import Plan
from webapp.core.chats.tasks import Source
from webapp.infra import locks
from webapp.infra.db import store
from webapp.infra.errors import Problem
from webapp.infra.process import threads
from webapp.infra.text import texts
from webapp.infra.text.i18n import _

NAMED_FILES = 3


@hooks.register
class BuildHooks(hooks.Hooks):
    """They hold for messages in the build's group chat too, though only runs are shown on its live page."""

    def applies_to(self, run: Run) -> bool:
        return run.context.in_build

    def announces_plan(self, run: Run) -> bool:
        return run.task.source == Source.BUILD

    def before_start(self, run: Run) -> None:
        """Without this, the first commit from a lost working folder would remove the whole site."""
        if not run.scope.folder.exists():
            build = catalog.get_by_project(run.task.project_id).build
            threads.run(history.check_out, run.scope, history.tree_of(build.project_id, build.head))

    def briefing(self, run: Run) -> str:
        listing = catalog.get_by_project(run.task.project_id)
        audience = "Anyone can watch this build and read its files." if run.context.public else "This build is private."
        return (
            f"You work on the build “{listing.title}”. {audience} Files under {history.ATTACHMENTS} are delivered only "
            f"if they are pictures that a page shows. Its brief, word for word:\n\n{listing.build.brief}"
        )

    def planned(self, run: Run, plan: Plan) -> None:
        milestones.planned(plan)

    def after_tool(self, run: Run, response: Event[ToolResponse]) -> None:
        if picture := response.data.get("extra", {}).get("screenshot"):
            _log_screenshot(run, **picture)
        with _logging_problems(run):
            _commit(run)

    def before_end(self, run: Run) -> None:
        with _logging_problems(run):
            _build_site(run)
        with _logging_problems(run):
            _commit(run)
        with _logging_problems(run):
            _take_cover(run)

    def after_stop(self, run: Run) -> None:
        """A command that Stop cut short may have written files."""
        with contextlib.suppress(Problem), locks.hold(run.scope.lock_file("commits")):
            if tasks.reload(run.task.id).status == tasks.Status.CANCELLED and (made := _make_commit(run)):
                with store.transaction():
                    events.append(run.task.channel_id, [made[1]])
                    commits.record(made[0])


@contextlib.contextmanager
def _logging_problems(run: Run) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        _log_once(run, problem.message)


def _log_once(run: Run, message: str) -> None:
    if all(event.text != message for event in Kind.ERROR.filter(run.journal.events)):
        run.log(Kind.ERROR, message, ErrorReport(recoverable=True))


def _commit(run: Run) -> None:
    with locks.hold(run.scope.lock_file("commits")):
        if made := _make_commit(run):
            commit, event = made
            run.log(Kind.COMMIT, event.text, event.data)
            run.journal.on_commit(lambda: commits.record(commit))
            run.commit()


def _make_commit(run: Run) -> tuple[Commit, Event[CommitMade]] | None:
    """The database names the newest commit. One that a crash left unannounced is simply made again."""
    build = catalog.get_by_project(run.task.project_id).build
    snapshot = threads.run(history.take_snapshot, run.scope)
    commits.remember_secrets(build, snapshot.secrets)
    for path in snapshot.too_large[:NAMED_FILES]:
        _log_once(run, _("%(path)s is over %(size)s MB, so it is not kept.", path=path, size=history.MAX_FILE_MB))
    if snapshot.overflows:
        limits = {"count": history.MAX_FILES, "size": history.MAX_TOTAL_MB}
        _log_once(run, _("Changes are not saved while the build has over %(count)s files or %(size)s MB.", **limits))
        return None
    before = history.tree_of(build.project_id, build.head)
    if not (changed := history.changed(before, snapshot.tree)):
        return None
    message, author = _describe(changed, before, snapshot.tree), run.agent.name
    sha = threads.run(history.commit, build.project_id, build.head, snapshot.tree, message, author)
    made = Commit(project_id=build.project_id, sha=sha, parent=build.head, message=message, author=author)
    return made, events.draft(run.task.id, Kind.COMMIT, message, CommitMade(sha=sha, files=changed), run.agent)


def _describe(changed: list[str], before: history.Tree, after: history.Tree) -> str:
    verb = "Add" if not any(map(before.get, changed)) else "Update" if any(map(after.get, changed)) else "Remove"
    named = ", ".join(changed) if len(changed) <= NAMED_FILES else f"{len(changed)} files"
    return texts.one_line(f"{verb} {named}")[:200]


def _build_site(run: Run) -> None:
    """Runs `build_site` only if the agent could have called it without approval."""
    tool = toolbox.agent_tools(run).get("build_site")
    if not isinstance(tool, Tool) or tool.name in run.agent.profile.ask_first or not bundler.is_stale(run.scope):
        return
    run.log(Kind.PROGRESS, _("Building the site. This can take a few minutes."), Payload())
    run.commit()
    if isinstance(result := tool.run(run.context, {}), Result) and result.failed:
        _log_once(run, _("The site could not be built. %(reason)s", reason=result.text))


def _take_cover(run: Run) -> None:
    build = catalog.get_by_project(run.task.project_id).build
    has_cover = any(event.data["cover"] for event in Kind.SCREENSHOT.filter(run.journal.events))
    is_due = run.task.source == Source.BUILD or Kind.COMMIT.filter(run.journal.events)
    if not site.find(build.project_id, build.head) or has_cover or not is_due:
        return
    picture_id = screenshots.store_file(build.project_id, tools.take_screenshot(run.context).png)
    run.journal.on_commit(lambda: store.execute(update(Build).filter_by(slug=build.slug).values(cover_id=picture_id)))
    _log_screenshot(run, picture_id, site.INDEX, cover=True)


def _log_screenshot(run: Run, picture_id: str, caption: str, cover: bool = False) -> None:
    run.log(Kind.SCREENSHOT, caption, ScreenshotTaken(picture=picture_id, cover=cover))
    run.journal.on_commit(
        lambda: store.save(Screenshot(id=picture_id, project_id=run.task.project_id, caption=caption))
    )
    run.commit()
