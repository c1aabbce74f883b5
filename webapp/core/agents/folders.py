"""Reading and saving an agent's folder. Each save is a version, and a refused save changes nothing."""

import dataclasses
import hashlib
from collections.abc import Callable, Mapping, Sequence

from sqlalchemy import select, tuple_, update

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.agents import parse, paths, roster
from webapp.core.agents.tables import Agent, AgentContent, AgentVersion
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import new_id, storable
from webapp.infra.errors import Conflict, Invalid, NotFound
from webapp.infra.process import threads
from webapp.infra.signals import Signal
from webapp.infra.text import i18n
from webapp.infra.text.i18n import _

Files = dict[str, bytes]

STARTER = """\
---
name: assistant
title: {title}
description: {description}
tools: [current_time, save_memory, recall_memory, read_file, write_file, edit_file, list_dir]
---

You are a friendly, capable assistant for this team. Answer in the language of the question, plainly and briefly.

- Read the files that people share before you answer about them. When asked for a document or a table, write a file.
- Save lasting facts and preferences to memory, and look there before you ask for something twice.
- If you do not know something or cannot do it, say so and suggest a next step.
- You cannot set up schedules. For repeated work, tell people to open Agents, then New agent, and describe it there.
"""

saved = Signal[[Agent]]()  # after it was created, changed, archived or restored


def get_version(agent_id: str, number: int | None = None) -> AgentVersion:
    versions = select(AgentVersion).where(AgentVersion.agent_id == agent_id).order_by(AgentVersion.number.desc())
    if found := store.first(versions if number is None else versions.where(AgentVersion.number == number)):
        return found
    raise NotFound(_("This agent has no such version."))


def get_files(agent_id: str, version: int | None = None) -> Files:
    return contents(agent_id, get_version(agent_id, version).digests)


def current_files(agents: Sequence[Agent]) -> dict[str, Files]:
    """Return the current files of each agent, by agent id."""
    current = tuple_(AgentVersion.agent_id, AgentVersion.number).in_([(agent.id, agent.version) for agent in agents])
    versions = store.scalars(
        select(AgentVersion).where(AgentVersion.agent_id.in_([agent.id for agent in agents]), current)
    )
    return _load_contents({version.agent_id: version.digests for version in versions})


def get_file(agent_id: str, path: str, version: int | None = None) -> bytes:
    if digest := get_version(agent_id, version).digests.get(path):
        return contents(agent_id, {path: digest})[path]
    raise NotFound(_("There is no file “%(path)s”.", path=path))


def contents(agent_id: str, digests: Mapping[str, str]) -> Files:
    return _load_contents({agent_id: digests})[agent_id]


def _load_contents(folders: Mapping[str, Mapping[str, str]]) -> dict[str, Files]:
    """Load file contents. `folders` maps each agent's id to its files' digests, by path."""
    needed = {digest for digests in folders.values() for digest in digests.values()}
    wanted = (AgentContent.agent_id.in_(folders), AgentContent.digest.in_(needed))
    rows = store.rows(select(AgentContent.digest, AgentContent.content).where(*wanted))
    stored = {row.digest: row.content for row in rows}
    return {id_: {path: stored[digest] for path, digest in digests.items()} for id_, digests in folders.items()}


def create_starter(project_id: str) -> Agent:
    """Create a project's first agent, with its title and description in the creator's language."""
    title, description = map(i18n.translate, (_("Assistant"), _("A friendly helper for questions, writing and files.")))
    text = STARTER.format(title=title, description=description)
    return create(Actor.system(project_id), "assistant", {paths.MAIN: text})


def create(actor: Actor, name: str, files: Mapping[str, bytes | str], *, lenient: bool = False) -> Agent:
    """Create an agent. With `lenient`, an invalid schedule is a warning instead of an error."""
    actor.require(Right.WRITE_AGENTS)
    paths.check_name(name)
    folder = _normalize_files(files)
    values = _derive_columns(name, folder, lenient) | {"id": new_id(), "project_id": actor.project_id, "version": 1}
    with store.transaction():
        if not store.execute(store.upsert(Agent).values(name=name, **values).on_conflict_do_nothing()):
            raise Invalid(_("There is already an agent named “%(name)s”.", name=name), field="name")
        return _record_version(actor, name, {}, folder, "agent.created")


def save(actor: Actor, name: str, files: Mapping[str, bytes | str], *, seen: int | None = None) -> Agent:
    """Write these files and leave the others alone. An agent that does not exist yet is created."""
    if seen is None and not roster.find_by_name(actor.project_id, name):
        return create(actor, name, files)
    given = _normalize_files(files)
    return change(actor, name, lambda folder: folder | given, seen=seen, lenient=paths.MAIN not in given)


def change(
    actor: Actor, name: str, edit: Callable[[Files], Files], *, seen: int | None = None, lenient: bool = False
) -> Agent:
    """Apply `edit` to the agent's files and save the result.

    `seen` is the version that the user began editing. If it is no longer current, this raises `Conflict`.
    """
    actor.require(Right.WRITE_AGENTS)
    while True:
        agent = roster.get_by_name(actor.project_id, name)
        before = get_files(agent.id, agent.version)
        after = _normalize_files(edit(dict(before)))
        if seen not in (None, agent.version) and after != before:
            raise _edit_conflict(agent)
        values = _derive_columns(name, after, lenient)
        if after == before:
            return agent
        unchanged = (Agent.id == agent.id, Agent.version == agent.version, Agent.archived_at.is_(None))
        with store.transaction():
            if store.execute(update(Agent).where(*unchanged).values(version=agent.version + 1, **values)):
                return _record_version(actor, name, before, after, "agent.saved")


def archive(actor: Actor, name: str) -> Agent:
    actor.require(Right.WRITE_AGENTS)
    with store.transaction():
        agent = roster.get_by_name(actor.project_id, name)
        agent.archived_at = clock.now()
        store.save(agent)
        return _audit_and_signal(actor, agent, "agent.archived")


def unarchive(actor: Actor, agent_id: str) -> Agent:
    actor.require(Right.WRITE_AGENTS)
    with store.transaction():
        agent = roster.get(actor.project_id, agent_id)
        if agent.archived_at is None:
            return agent
        if roster.find_by_name(actor.project_id, agent.name):
            raise Conflict(_("Another agent is named “%(name)s” now. Archive that one first.", name=agent.name))
        agent.archived_at = None
        store.save(agent)
        return _audit_and_signal(actor, agent, "agent.restored")


def _normalize_files(files: Mapping[str, bytes | str]) -> Files:
    return {
        paths.clean(path): content if isinstance(content, bytes) else storable(content).encode()
        for path, content in files.items()
    }


def _derive_columns(name: str, files: Files, lenient: bool) -> dict[str, object]:
    paths.check_folder(files)
    parsed = threads.run(parse.parse_folder, name, files)
    if parsed.faults and not lenient:
        raise Invalid(parsed.faults[0], field="schedules")
    return {
        "title": parsed.profile.title,
        "description": parsed.profile.description,
        "provider": parsed.profile.provider,
        "profile": dataclasses.asdict(parsed.profile),
        "notes": [i18n.pack(note) for note in parsed.faults + parsed.notes],
        "secrets": parsed.secrets,
        "updated_at": clock.now(),
    }


def _record_version(actor: Actor, name: str, before: Files, after: Files, action: str) -> Agent:
    agent = roster.get_by_name(actor.project_id, name)
    digests = {path: hashlib.sha256(after[path]).hexdigest() for path in sorted(after)}
    changed = sorted(path for path in before | after if before.get(path) != after.get(path))
    new_contents = {digests[path]: after[path] for path in changed if path in after}
    if rows := [
        {"agent_id": agent.id, "digest": digest, "content": content} for digest, content in new_contents.items()
    ]:
        store.execute(store.upsert(AgentContent).values(rows).on_conflict_do_nothing())
    store.save(
        AgentVersion(agent_id=agent.id, number=agent.version, digests=digests, changed=changed, author=actor.name)
    )
    return _audit_and_signal(actor, agent, action)


def _audit_and_signal(actor: Actor, agent: Agent, action: str) -> Agent:
    audit.record(actor, action, agent.name)
    saved.send(agent)
    return agent


def _edit_conflict(agent: Agent) -> Conflict:
    author = get_version(agent.id, agent.version).author
    return Conflict(_("%(author)s saved this agent while you were editing it. Nothing was overwritten.", author=author))
