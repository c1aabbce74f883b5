"""Finding a project's agents."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, func, or_, select

from webapp.core.agents.profile import Profile, Teammate
from webapp.core.agents.tables import Agent
from webapp.infra.db import store
from webapp.infra.db.query import Query
from webapp.infra.errors import Invalid, NotFound
from webapp.infra.text.i18n import _


class AgentSummary(NamedTuple):
    """A summary of an agent for its teammates. Loading full profiles would be too slow for a large team."""

    id: str
    name: str
    title: str
    description: str


def _select_active(*columns: Any) -> Any:
    chosen = select(Agent.id, *(columns or (Agent.version, Agent.profile)))
    return chosen.where(Agent.project_id == bindparam("project_id"), Agent.archived_at.is_(None))


_BY_ID = Query(lambda: _select_active().where(Agent.id == bindparam("id")))
_BY_NAME = Query(lambda: _select_active().where(Agent.name == bindparam("name")))
_TEAM = Query(
    lambda: _select_active(Agent.name, Agent.title, Agent.description).order_by(Agent.created_at, Agent.id),
    AgentSummary,
)


def as_teammate(row: Any) -> Teammate:
    return Teammate(row.id, row.version, Profile(**row.profile))


def get_teammate(project_id: str, agent_id: str) -> Teammate:
    if row := _BY_ID.first(project_id=project_id, id=agent_id):
        return as_teammate(row)
    raise not_found()


def is_active(project_id: str, agent_id: str) -> bool:
    return _BY_ID.first(project_id=project_id, id=agent_id) is not None


def titles(project_id: str, names: Iterable[str]) -> dict[str, str]:
    """Map each agent name to its display name: the title, or else the name itself."""
    known = {name: name for name in names}
    titled = select(Agent.name, Agent.title).where(Agent.project_id == project_id, Agent.name.in_(known))
    return known | {name: title for name, title in store.rows(titled.where(Agent.archived_at.is_(None))) if title}


def title_of(project_id: str, name: str) -> str:
    return titles(project_id, [name])[name]


def get_teammate_by_name(project_id: str, name: str) -> Teammate:
    if row := _BY_NAME.first(project_id=project_id, name=name):
        return as_teammate(row)
    raise _unknown_name_error(name)


def list_summaries(project_id: str) -> list[AgentSummary]:
    """Every agent that can run, oldest first."""
    return _TEAM.all(project_id=project_id)


def select_all(project_id: str, *, archived: bool = False) -> Select[Agent]:
    state = Agent.archived_at.is_not(None) if archived else Agent.archived_at.is_(None)
    return select(Agent).where(Agent.project_id == project_id, state).order_by(Agent.created_at, Agent.id)


def find_by_name(project_id: str, name: str) -> Agent | None:
    return store.first(select_all(project_id).where(Agent.name == name))


def get_by_name(project_id: str, name: str) -> Agent:
    if agent := find_by_name(project_id, name):
        return agent
    if store.first(select_all(project_id, archived=True).where(Agent.name == name)):
        raise NotFound(_("The agent “%(name)s” has been archived. It can be restored under Agents.", name=name))
    raise _unknown_name_error(name)


def get(project_id: str, agent_id: str) -> Agent:
    """Return the agent, even if it is archived."""
    if agent := store.first(select(Agent).filter_by(project_id=project_id, id=agent_id)):
        return agent
    raise not_found()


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
    found = select_all(project_id, archived=archived).where(*only)
    if text := text.strip():
        columns = (Agent.name, Agent.title, Agent.description)
        found = found.where(or_(*(column.icontains(text, autoescape=True) for column in columns)))
    total = store.first(select(func.count()).select_from(found.order_by(None).subquery()))
    return store.scalars(found.offset(offset).limit(limit)), total or 0


def require_provider_unused(provider: str) -> None:
    """Refuses while agents of any project could not run without this provider."""
    if agent_names := store.scalars(select(Agent.name).filter_by(provider=provider, archived_at=None).limit(5)):
        message = _(
            "Agents use “%(name)s”, such as %(agents)s. Give them another provider first.",
            name=provider,
            agents=", ".join(agent_names),
        )
        raise Invalid(message)


def not_found() -> NotFound:
    return NotFound(_("This agent does not exist, or it has been archived."))


def _unknown_name_error(name: str) -> NotFound:
    return NotFound(_("There is no agent named “%(name)s”.", name=name[:100]))
