"""Imports and exports agents. An export is `agents/NAME/...` with MEMORY.md, and can be imported without loss."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import select

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.agents import folders, frontmatter, paths, rewriting, roster, timetable
from webapp.core.agents.tables import Agent
from webapp.core.authoring import browsing, memory_file, warnings
from webapp.core.authoring.bundles import Bundle
from webapp.core.authoring.finding import Finder, FoundAgent
from webapp.core.chats import memory
from webapp.core.schedules.tables import Schedule
from webapp.infra.db import store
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
    toggled = store.scalars(
        select(Schedule).where(Schedule.agent_id.in_(files), Schedule.enabled != Schedule.enabled_in_file)
    )
    for agent in agents:
        own = [schedule for schedule in toggled if schedule.agent_id == agent.id]
        for path, content in _with_runtime_state(files[agent.id], own, memories[agent.id]).items():
            yield f"{browsing.ACTIVE}/{agent.name}/{path}", content


def _with_runtime_state(
    files: folders.Files, toggled: list[Schedule], entries: list[memory_file.Entry]
) -> folders.Files:
    """Add state that is stored outside the files: memory, and schedules toggled since AGENT.md was written."""
    for schedule in toggled:
        change = partial(timetable.write, schedule_id=schedule.key, entry={"enabled": schedule.enabled})
        with contextlib.suppress(Invalid):  # an AGENT.md that cannot be rewritten is exported unchanged
            files[paths.MAIN] = rewriting.rewrite(files[paths.MAIN], change)
    if entries:
        files[paths.MEMORY] = memory_file.render(entries).encode()
    return files


def _import_agent(actor: Actor, source: str, found: FoundAgent, resources: warnings.ProjectResources) -> Outcome:
    entries = threads.run(memory_file.parse, frontmatter.decode(paths.MEMORY, found.files.pop(paths.MEMORY, b"")))
    if earlier := roster.find_by_name(actor.project_id, found.name):
        agent = folders.change(actor, found.name, lambda _current: found.files, lenient=True)
        if dropped := sorted(folders.get_version(agent.id, earlier.version).digests.keys() - found.files.keys()):
            paths_shown = ", ".join(dropped[:10])
            found.notes.append(_("These files are now only in the version before: %(paths)s", paths=paths_shown))
    else:
        agent = folders.create(actor, found.name, found.files, lenient=True)
    added = memory_file.add(actor, agent, entries)
    if sum(entry.is_core for entry in entries) > memory.MAX_CORE_ENTRIES:
        found.notes.append(_("The model sees only the newest %(limit)s core memories.", limit=memory.MAX_CORE_ENTRIES))
    state = "created" if not earlier else "updated" if added or agent.version > earlier.version else "unchanged"
    return Outcome(source, state, agent.name, len(found.files), added, found.notes + resources.warnings(agent))
