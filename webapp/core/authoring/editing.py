"""Edits an agent's AGENT.md on behalf of forms and APIs that do not show the file."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import delete

from webapp.core.accounts.access import Actor
from webapp.core.agents import folders, parse, paths, rewriting, timetable
from webapp.core.agents.tables import Agent
from webapp.core.schedules import registry
from webapp.core.schedules.tables import Execution, Schedule
from webapp.infra.db import store
from webapp.infra.errors import Invalid
from webapp.infra.process import threads


def change_main(actor: Actor, name: str, edit: Callable[[bytes], bytes], *, seen: int | None = None) -> Agent:
    """Apply `edit` to AGENT.md and save it. Only new errors block the save, not those that an import left."""

    def edited(before: folders.Files) -> folders.Files:
        after = before | {paths.MAIN: edit(before[paths.MAIN])}
        old_faults, faults = (
            parse.parse_folder(name, {paths.MAIN: files[paths.MAIN]}).faults for files in (before, after)
        )
        if fault := next((fault for fault in faults if fault not in old_faults), None):
            raise Invalid(fault, field="schedules")
        return after

    return folders.change(actor, name, lambda files: threads.run(edited, files), seen=seen, lenient=True)


def set_schedule(actor: Actor, name: str, schedule_id: str | None, entry: dict[str, Any] | None) -> str:
    """Change the given fields of a schedule, add one (with no id), or remove one (with no entry). Returns its id."""
    ids: list[str] = []
    taken = registry.list_keys(actor.project_id, name)

    def edit(settings: dict[str, Any]) -> None:
        ids.append(timetable.write(settings, schedule_id, entry, taken))

    change_main(actor, name, lambda content: rewriting.rewrite(content, edit))
    return ids[-1]


def delete_schedule(actor: Actor, schedule: Schedule) -> None:
    """Unlike an edit that leaves it out, this deletes its history too."""
    set_schedule(actor, schedule.agent_name, schedule.key, None)
    store.delete_in_batches(Execution, Execution.schedule_id == schedule.id)
    store.execute(delete(Schedule).filter_by(id=schedule.id, archived=True))
