"""An agent's memory as the text of MEMORY.md, in both directions. Times in it are UTC."""

import contextlib
import re
import textwrap
import time
from collections import Counter, defaultdict
from datetime import datetime
from typing import NamedTuple

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.agents.tables import Agent
from webapp.core.chats import memory
from webapp.core.files.scopes import DEFAULT_USER, Scope
from webapp.core.workspaces import sessions
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.errors import Invalid
from webapp.infra.text import texts
from webapp.infra.text.i18n import _

MAX_ENTRIES = 50_000
MAX_CHARACTERS = 10_000_000

_BATCH = 500
_TITLES = {True: "核心记忆", False: "归档记忆"}
_HEADING = re.compile(
    r"#+\s*(?:(?P<core>核心记忆|core(?: memory)?)|归档记忆|archiv(?:e|al)(?: memory)?)(?: \(user: (?P<user>.+)\))?",
    re.I,
)
_START = re.compile(r"(?P<bullet>[-*+]\s+)?(?:\[?(?P<time>\d{4}-\d\d-\d\d(?:[\sT]\d\d:\d\d(?::\d\d)?|(?=\])))\]?\s*)?")


class Entry(NamedTuple):
    user: str
    is_core: bool
    created_at: int | None
    text: str


def scope_of(agent: Agent, user: str = DEFAULT_USER) -> Scope:
    return Scope.agent(agent.project_id, agent.id, user)


def list_entries(agent: Agent) -> list[Entry]:
    """Return the agent's entries, oldest first, including those for each external user."""
    return entries_by_agent([agent])[agent.id]


def entries_by_agent(agents: list[Agent]) -> dict[str, list[Entry]]:
    """Return the entries of several agents of one project, by agent id."""
    by_name = {agent.name: agent for agent in agents}
    known = [*((name, DEFAULT_USER) for name in by_name), *sessions.users_of(agents[0].project_id, by_name)]
    owners = {scope_of(by_name[name], user).name: (by_name[name].id, user) for name, user in known}
    found: dict[str, list[Entry]] = {agent.id: [] for agent in agents}
    for row in reversed(memory.entries(*map(scope_of, agents), all_users=True)):
        agent_id, user = owners[row.scope]
        found[agent_id].append(Entry(user, row.is_core, row.created_at - row.created_at % clock.SECOND, row.text))
    return found


def render(entries: list[Entry]) -> str:
    """Each external user gets separate sections, so that an import keeps their memory separate."""
    sections: dict[tuple[str, bool], list[str]] = {(DEFAULT_USER, True): [], (DEFAULT_USER, False): []}
    for entry in entries:
        when = clock.to_datetime(entry.created_at or 0).replace(tzinfo=None).isoformat(" ")
        sections.setdefault((entry.user, entry.is_core), []).append(f"- [{when}] {entry.text}\n")
    return "\n".join(
        f"## {_TITLES[is_core]}{'' if user == DEFAULT_USER else f' (user: {user})'}\n{''.join(lines)}"
        for (user, is_core), lines in sections.items()
    )


def parse(text: str) -> list[Entry]:
    """Text outside the two sections goes to the archive, and a line without a bullet continues the entry above it."""
    lines = texts.normalize_newlines(text).removeprefix("\ufeff").split("\n")
    if len(text) > MAX_CHARACTERS or len(lines) > 2 * MAX_ENTRIES:
        raise Invalid(_("MEMORY.md is too long. It may hold about %(limit)s entries.", limit=MAX_ENTRIES))
    found: list[tuple[Entry, list[str]]] = []
    user, is_core, continues = DEFAULT_USER, False, False
    for line in map(str.strip, lines):
        start = _START.match(line)
        if heading := _HEADING.fullmatch(line):
            user, is_core = sessions.validate_user(heading["user"] or DEFAULT_USER), bool(heading["core"])
        elif start and start.end():
            moment = _parse_time(start["time"])
            words = line[start.end() :] if moment else line.removeprefix(start["bullet"] or "")
            found.append((Entry(user, is_core, moment, ""), words.split()))
        elif continues:
            found[-1][1].extend(line.split())
        elif line and (found or not line.startswith("# ")):  # the file's title is not an entry
            found.append((Entry(user, is_core, None, ""), line.split()))
        continues = bool(line and found and not heading)
    return [entry._replace(text=part) for entry, words in found for part in _split_to_fit(" ".join(words))]


def add(actor: Actor, agent: Agent, entries: list[Entry]) -> tuple[int, int]:
    """Store the entries that the agent does not have yet.

    Returns how many were added, and how many core entries went to the archive for lack of room.
    """
    actor.require(Right.WRITE_AGENTS)
    known, new_rows = list_entries(agent), []
    entries, archived = _fit_core(entries, known)
    unmatched, undated = Counter(known), {entry._replace(created_at=None) for entry in known}
    for entry in entries:
        unmatched[entry] -= 1
        if unmatched[entry] < 0 and entry not in undated:
            when = clock.now() if entry.created_at is None else entry.created_at
            new_rows.append(
                memory.draft(scope_of(agent, entry.user), entry.text, is_core=entry.is_core, created_at=when)
            )
    known_users = {user for _name, user in sessions.users_of(agent.project_id, [agent.name])}
    for user in {entry.user for entry in entries} - {DEFAULT_USER, *known_users}:
        sessions.open_for_user(actor, agent.name, user)
    for start in range(0, len(new_rows), _BATCH):
        store.save(*new_rows[start : start + _BATCH])
        time.sleep(0.001)  # lets other writers take the database lock between batches
    return len(new_rows), archived


def _fit_core(entries: list[Entry], known: list[Entry]) -> tuple[list[Entry], int]:
    """The newest core entries that fit stay so. The result is the same when a file is imported again."""
    core: dict[str, list[str]] = defaultdict(list)
    for entry in known:
        if entry.is_core:
            core[entry.user].append(entry.text)
    stored, fitted = {(entry.user, entry.text) for entry in known if entry.is_core}, []
    for entry in reversed(entries):
        is_new_core = entry.is_core and (entry.user, entry.text) not in stored
        if is_new_core and memory.fits_core([*map(len, core[entry.user]), len(entry.text)]):
            core[entry.user].append(entry.text)
        elif is_new_core:
            entry = entry._replace(is_core=False)
        fitted.append(entry)
    return fitted[::-1], sum(entry.is_core for entry in entries) - sum(entry.is_core for entry in fitted)


def replace(actor: Actor, agent: Agent, entries: list[Entry]) -> None:
    actor.require(Right.WRITE_AGENTS)
    with store.transaction():
        memory.erase(scope_of(agent))
        add(actor, agent, entries)
        audit.record(actor, "agent.memory_replaced", agent.name)


def _split_to_fit(text: str) -> list[str]:
    if len(text) <= memory.MAX_ENTRY:
        return [text] if text else []
    return textwrap.wrap(text, memory.MAX_ENTRY, break_on_hyphens=False)


def _parse_time(text: str | None) -> int | None:
    with contextlib.suppress(ValueError):
        return clock.from_datetime(datetime.fromisoformat(text or ""))
    return None
