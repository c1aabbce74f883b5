"""Imports and exports agents. An export is `agents/NAME/...` with MEMORY.md, and can be imported without loss."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sqlalchemy import select

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.agents import folders, frontmatter, paths, rewriting, roster, timetable
from webapp.core.agents.tables import Agent
from webapp.core.authoring import browsing, memory_file, warnings
from webapp.core.authoring.bundles import Bundle
from webapp.core.authoring.finding import Finder, FoundAgent
from webapp.core.schedules import firing, registry
from webapp.core.schedules.tables import Schedule
from webapp.core.workspaces import workspaces
from webapp.infra.db import store
from webapp.infra.db.columns import UUID_PATTERN
from webapp.infra.errors import Invalid, NotFound, TooLarge
from webapp.infra.process import threads
from webapp.infra.text.i18n import _

_BATCH = 25  # agents whose files are in memory at once


@dataclass(slots=True)
class Outcome:
    source: str  # where in the import it was
    state: str  # created, updated, unchanged or refused
    name: str = ""
    files: int = 0
    memories: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Report:
    outcomes: list[Outcome]
    notes: list[str]


def import_bundle(actor: Actor, bundle: Bundle) -> Report:
    """Import every agent in the bundle.

    An invalid agent does not stop the others, and one whose name exists is saved as a new version.
    """
    actor.require(Right.WRITE_AGENTS)
    finder, resources, outcomes = Finder(bundle), warnings.ProjectResources(actor.project_id), list[Outcome]()
    for main in finder.mains():
        try:
            outcome = _import_agent(actor, main, finder.agent(main), resources)
            if any(earlier.name == outcome.name for earlier in outcomes):
                outcome.notes.insert(0, _("An earlier agent of this import has the same name. It is under Versions."))
        except (Invalid, NotFound, TooLarge) as problem:
            outcome = Outcome(main, "refused", notes=[problem.message])
        outcomes.append(outcome)
    return Report(outcomes, finder.left_out())


def export(actor: Actor, names: Iterable[str] = ()) -> Iterator[tuple[str, bytes]]:
    """Yield the path and content of each file of the named agents, or of all agents if none is named."""
    actor.require(Right.READ_AGENTS)
    chosen = [roster.get_by_name(actor.project_id, name) for name in dict.fromkeys(names)]
    audit.record(actor, "agent.exported", ", ".join(agent.name for agent in chosen) or "*")
    agents = chosen or store.scalars(roster.select_all(actor.project_id))
    return (file for start in range(0, len(agents), _BATCH) for file in _export_batch(agents[start : start + _BATCH]))


def _export_batch(agents: list[Agent]) -> Iterator[tuple[str, bytes]]:
    files, memories = folders.current_files(agents), memory_file.entries_by_agent(agents)
    schedules = store.scalars(select(Schedule).where(Schedule.agent_id.in_(files), ~Schedule.archived))
    for agent in agents:
        own = [schedule for schedule in schedules if schedule.agent_id == agent.id]
        for path, content in _with_runtime_state(files[agent.id], own, memories[agent.id]).items():
            yield f"{browsing.ACTIVE}/{agent.name}/{path}", content


def _with_runtime_state(
    files: folders.Files, schedules: list[Schedule], entries: list[memory_file.Entry]
) -> folders.Files:
    """Add state that is stored outside the files: memory, and what `_portable_fields` says of each schedule."""
    for schedule in schedules:
        if fields := _portable_fields(schedule):
            change = partial(timetable.write, schedule_id=schedule.key, entry=fields)
            with contextlib.suppress(Invalid):  # an AGENT.md that cannot be rewritten is exported unchanged
                files[paths.MAIN] = rewriting.rewrite(files[paths.MAIN], change)
    if entries:
        files[paths.MEMORY] = memory_file.render(entries).encode()
    return files


def _portable_fields(schedule: Schedule) -> dict[str, Any]:
    """Its switch, if that was moved since AGENT.md was written, and its workspace's name in place of an id."""
    fields: dict[str, Any] = {} if schedule.enabled == schedule.enabled_in_file else {"enabled": schedule.enabled}
    workspace = firing.find_workspace(schedule.project_id, schedule.workspace or "") if schedule.workspace else None
    if workspace and workspace.name not in (None, schedule.workspace):
        namesake = firing.find_workspace(schedule.project_id, workspace.name or "")
        fields |= {"workspace": workspace.name} if namesake and namesake.id == workspace.id else {}
    return fields


def _create_workspaces(actor: Actor, agent: Agent) -> Iterator[str]:
    """Creates those that its schedules name and the project never had, and yields a note for each."""
    for wanted in dict.fromkeys(filter(None, (entry["workspace"] for entry in agent.profile["schedules"]))):
        if actor.can(Right.WRITE) and not firing.find_workspace(actor.project_id, wanted, deleted_too=True):
            is_id = bool(re.fullmatch(UUID_PATTERN, wanted))
            name = (agent.title or agent.name) if is_id else wanted
            workspaces.create(actor, name, workspace_id=wanted.lower() if is_id else None)
            yield _("The workspace “%(name)s” was created, since a schedule works there.", name=name)


def _import_agent(actor: Actor, source: str, found: FoundAgent, resources: warnings.ProjectResources) -> Outcome:
    entries = threads.run(memory_file.parse, frontmatter.decode(paths.MEMORY, found.files.pop(paths.MEMORY, b"")))
    if earlier := roster.find_by_name(actor.project_id, found.name):
        running = registry.list_left_out(earlier, [])
        agent = folders.change(actor, found.name, lambda _current: found.files, lenient=True)
        kept = {entry["id"] for entry in agent.profile["schedules"]}
        if stopped := ", ".join(schedule.title for schedule in running if schedule.key not in kept):
            found.notes.append(
                _(
                    "These schedules stop: %(names)s. They come back, with their history, if you restore a version "
                    "that has them.",
                    names=stopped,
                )
            )
        if dropped := sorted(folders.get_version(agent.id, earlier.version).digests.keys() - found.files.keys()):
            paths_shown = ", ".join(dropped[:10])
            found.notes.append(_("These files are now only in the version before: %(paths)s", paths=paths_shown))
    else:
        agent = folders.create(actor, found.name, found.files, lenient=True)
    added, archived = memory_file.add(actor, agent, entries)
    if archived:
        found.notes.append(
            _("Core memory is full, so its oldest entries (%(count)s) went to the archive.", count=archived)
        )
    found.notes += _create_workspaces(actor, agent)
    state = "created" if not earlier else "updated" if added or agent.version > earlier.version else "unchanged"
    return Outcome(source, state, agent.name, len(found.files), added, found.notes + resources.warnings(agent))
