"""Narrowing a list of tasks, plans or sessions by agent, person and time."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import InstrumentedAttribute

from webapp.core.agents.tables import Agent
from webapp.infra.db import store


class Filter(NamedTuple):
    agent_name: str | None = None
    sender_id: int | None = None
    since: int | None = None
    through: int | None = None

    def by_agent(self, project_id: str, agent_id: InstrumentedAttribute[str | None]) -> list[ColumnElement[bool]]:
        """Archived agents of that name count too. The ids are read first, so that an index can give the order."""
        if self.agent_name is None:
            return []
        return [agent_id.in_(store.scalars(select(Agent.id).filter_by(project_id=project_id, name=self.agent_name)))]

    def by_sender(self, user_id: InstrumentedAttribute[int | None]) -> list[ColumnElement[bool]]:
        return [] if self.sender_id is None else [user_id == self.sender_id]

    def by_time(self, moment: InstrumentedAttribute[int]) -> list[ColumnElement[bool]]:
        start = [] if self.since is None else [moment >= self.since]
        return start if self.through is None else [*start, moment <= self.through]


EVERYTHING = Filter()
