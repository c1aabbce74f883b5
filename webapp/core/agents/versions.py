"""An agent's earlier versions: what each changed, and going back to one."""

from sqlalchemy import select

from webapp.core.accounts.access import Actor
from webapp.core.agents import folders, frontmatter, roster
from webapp.core.agents.tables import Agent, AgentVersion
from webapp.infra.db import paging
from webapp.infra.errors import Invalid
from webapp.infra.process import threads
from webapp.infra.text.diffs import Change, compare, kind_of

MAX_COMPARED_LINES = 2_000  # comparing takes more than linear time


def history(agent: Agent, page: int) -> paging.Page:
    shown = select(AgentVersion.number, AgentVersion.changed, AgentVersion.author, AgentVersion.created_at)
    return paging.page(shown.where(AgentVersion.agent_id == agent.id).order_by(AgentVersion.number.desc()), page)


def changes(agent: Agent, since: int, until: int) -> list[Change]:
    """Compare two versions. Version 0 is the empty folder."""
    before = folders.get_files(agent.id, since) if since else {}
    after = folders.get_files(agent.id, until)
    found, lines_left = [], MAX_COMPARED_LINES
    for path in sorted(path for path in before | after if before.get(path) != after.get(path)):
        kind = kind_of(path, before, after)
        old, new = (text_of(files.get(path, b"")) for files in (before, after))
        if old is None or new is None or (size := max(old.count("\n"), new.count("\n"))) > lines_left:
            found.append(Change(path, kind, None))
            continue
        lines_left -= size
        found.append(Change(path, kind, threads.run(compare, old, new)))
    return found


def restore(actor: Actor, name: str, number: int, *, seen: int | None = None) -> Agent:
    """Saves the old folder as a new version, so that restoring can itself be undone."""
    files = folders.get_files(roster.get_by_name(actor.project_id, name).id, number)
    return folders.change(actor, name, lambda _current: files, seen=seen, lenient=True)


def text_of(content: bytes) -> str | None:
    """None when the file is not text."""
    try:
        return frontmatter.decode("", content)
    except Invalid:
        return None
