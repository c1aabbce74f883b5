"""Finding a project's agents."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, func, or_, select

from webapp.core import store
from webapp.core.agents.profile import Profile, Teammate
from webapp.core.agents.tables import Agent
from webapp.core.errors import NotFound
from webapp.core.i18n import _
from webapp.core.query import Query


class Card(NamedTuple):
    """An agent as its teammates know it. Whole profiles take too long to read for a large team."""

    id: str
    name: str
    title: str
    description: str


def _active(*columns: Any) -> Any:
    chosen = select(Agent.id, *(columns or (Agent.version, Agent.profile)))
    return chosen.where(Agent.project_id == bindparam("project_id"), Agent.archived_at.is_(None))


_BY_ID = Query(lambda: _active().where(Agent.id == bindparam("id")))
_BY_NAME = Query(lambda: _active().where(Agent.name == bindparam("name")))
_TEAM = Query(lambda: _active(Agent.name, Agent.title, Agent.description).order_by(Agent.created_at, Agent.id), Card)


def teammate(row: Any) -> Teammate:
    return Teammate(row.id, row.version, Profile(**row.profile))


def get(project_id: str, agent_id: str) -> Teammate:
    if row := _BY_ID.first(project_id=project_id, id=agent_id):
        return teammate(row)
    raise gone()


def titles(project_id: str, names: Iterable[str]) -> dict[str, str]:
    """What people call each of these agents: its title, or else its name."""
    known = {name: name for name in names}
    titled = select(Agent.name, Agent.title).where(Agent.project_id == project_id, Agent.name.in_(known))
    return known | {name: title for name, title in store.rows(titled.where(Agent.archived_at.is_(None))) if title}


def title_of(project_id: str, name: str) -> str:
    return titles(project_id, [name])[name]


def named(project_id: str, name: str) -> Teammate:
    if row := _BY_NAME.first(project_id=project_id, name=name):
        return teammate(row)
    raise _unknown(name)


def team(project_id: str) -> list[Card]:
    """Every agent that can run, oldest first."""
    return _TEAM.all(project_id=project_id)


def listing(project_id: str, *, archived: bool = False) -> Select[Agent]:
    state = Agent.archived_at.is_not(None) if archived else Agent.archived_at.is_(None)
    return select(Agent).where(Agent.project_id == project_id, state).order_by(Agent.created_at, Agent.id)


def find(project_id: str, name: str) -> Agent | None:
    return store.first(listing(project_id).where(Agent.name == name))


def row(project_id: str, name: str) -> Agent:
    if agent := find(project_id, name):
        return agent
    raise _unknown(name)


def last_named(project_id: str, name: str) -> Agent:
    """The agent that has this name, or else the last one that had it."""
    namesakes = select(Agent).filter_by(project_id=project_id, name=name)
    if agent := store.first(namesakes.order_by(Agent.archived_at.desc().nulls_first())):
        return agent
    raise _unknown(name)


def by_id(project_id: str, agent_id: str) -> Agent:
    """Archived or not."""
    if agent := store.first(select(Agent).filter_by(project_id=project_id, id=agent_id)):
        return agent
    raise gone()


def search(
    project_id: str,
    text: str = "",
    offset: int = 0,
    limit: int = 50,
    *,
    archived: bool = False,
    only: Sequence[Any] = (),
) -> tuple[list[Agent], int]:
    """A page of the agents whose name, title or description holds the text, and how many there are."""
    found = listing(project_id, archived=archived).where(*only)
    if text := text.strip():
        columns = (Agent.name, Agent.title, Agent.description)
        found = found.where(or_(*(column.icontains(text, autoescape=True) for column in columns)))
    total = store.first(select(func.count()).select_from(found.order_by(None).subquery()))
    return store.find(found.offset(offset).limit(limit)), total or 0


def using_provider(provider: str, limit: int = 5) -> list[str]:
    """The names of some agents, of any project, that could not run without this provider."""
    return store.find(select(Agent.name).where(Agent.provider == provider, Agent.archived_at.is_(None)).limit(limit))


def gone() -> NotFound:
    return NotFound(_("This agent does not exist, or it has been archived."))


def _unknown(name: str) -> NotFound:
    return NotFound(_("There is no agent named “%(name)s”.", name=name[:100]))
