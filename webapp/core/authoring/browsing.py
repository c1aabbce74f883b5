"""All of a project's agents as one tree of files: `agents/NAME/...`, and `archive/NAME/...` for archived ones."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import false, select

from webapp.core.accounts.access import Actor
from webapp.core.agents import folders, frontmatter, paths, roster
from webapp.core.agents.tables import Agent, AgentVersion
from webapp.core.authoring import memory_file
from webapp.infra.db import paging, store
from webapp.infra.errors import Invalid, NotFound
from webapp.infra.process import threads
from webapp.infra.text.i18n import _

ACTIVE, ARCHIVE = "agents", "archive"

Tree = dict[str, Any]  # a folder's entries by name; a file's value is None


def tree(project_id: str, *only: Any) -> Tree:
    current = (AgentVersion.agent_id == Agent.id) & (AgentVersion.number == Agent.version)
    listed = select(Agent.id, Agent.name, Agent.archived_at, AgentVersion.digests).join(AgentVersion, current)
    root: Tree = {ACTIVE: {}, ARCHIVE: {}}
    for (top, name), agent in _by_folder(listed.where(Agent.project_id == project_id, *only)).items():
        root[top][name] = _build_tree([*agent.digests, paths.MEMORY])
    return root


def folder_at(project_id: str, parts: tuple[str, ...], page: int) -> tuple[dict[str, bool], bool] | None:
    """Return a page of {name: is_folder}, and whether more pages follow. Returns None if the path is a file."""
    if parts == (ACTIVE,):
        names = roster.select_all(project_id).with_only_columns(Agent.name).order_by(None).order_by(Agent.name)
        found = paging.page(names, page)
        return {row.name: True for row in found.rows}, found.has_more
    folder = tree(project_id, _agents_below(parts))
    for part in parts:
        if part not in (folder or {}):
            raise _not_found_error("/".join(parts))
        folder = folder[part]
    return None if folder is None else ({name: folder[name] is not None for name in sorted(folder)}, False)


def _agents_below(parts: tuple[str, ...]) -> Any:
    """Return a condition for the agents that are needed to list a path, so that the others are not loaded."""
    if not parts:
        return false()
    return Agent.name == parts[1] if parts[0] == ACTIVE else Agent.archived_at.is_not(None)


def _not_found_error(path: str) -> NotFound:
    return NotFound(_("There is no file “%(path)s”.", path=path[:200]))


def _locate(project_id: str, path: str) -> tuple[Agent, str]:
    """The agent that a path of the tree belongs to, and the path inside its folder."""
    parts = paths.split_path(path)
    if len(parts) > 2 and parts[0] == ACTIVE:
        return roster.get_by_name(project_id, parts[1]), paths.clean("/".join(parts[2:]))
    archived = roster.select_all(project_id, archived=True).with_only_columns(Agent.id, Agent.name, Agent.archived_at)
    if len(parts) > 2 and (found := _by_folder(archived).get(parts[:2])):
        return roster.get(project_id, found.id), paths.clean("/".join(parts[2:]))
    raise _not_found_error(path)


def content_at(project_id: str, path: str) -> bytes:
    agent, path = _locate(project_id, path)
    if path == paths.MEMORY:
        return memory_file.render(memory_file.list_entries(agent)).encode()
    return folders.get_file(agent.id, path)


def read(project_id: str, path: str) -> str:
    return frontmatter.decode(path, content_at(project_id, path))


def write(actor: Actor, path: str, text: str) -> None:
    parts = paths.split_path(path)
    if len(parts) < 3 or parts[0] != ACTIVE:
        raise Invalid(_("Only files under agents/NAME/ can be written. Restore an archived agent to change it."))
    save(actor, parts[1], {"/".join(parts[2:]): text})


def save(actor: Actor, name: str, files: Mapping[str, str]) -> Agent:
    """Like `folders.save`, where a MEMORY.md replaces the agent's memory."""
    files = {paths.clean(path): text for path, text in files.items()}
    memories = threads.run(memory_file.parse, files.pop(paths.MEMORY)) if paths.MEMORY in files else None
    agent = folders.save(actor, name, files)
    if memories is not None:
        memory_file.replace(actor, agent, memories)
    return agent


def _by_folder(agents: Any) -> dict[tuple[str, ...], Any]:
    """Map each agent's folder path to the agent.

    Archived agents that share a name get a timestamp suffix, except the first.
    """
    by_folder: dict[tuple[str, ...], Any] = {}
    for agent in store.rows(agents.order_by(None).order_by(Agent.archived_at)):
        folder = (ARCHIVE if agent.archived_at else ACTIVE, agent.name)
        by_folder[(ARCHIVE, f"{agent.name}-{agent.archived_at // 1000}") if folder in by_folder else folder] = agent
    return by_folder


def _build_tree(listed: list[str]) -> Tree:
    root: Tree = {}
    for path in listed:
        *above, name = path.split("/")
        folder = root
        for step in above:
            folder = folder.setdefault(step, {})
        folder[name] = None
    return root
