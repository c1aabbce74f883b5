"""The unit of isolation for memory and files: a workspace, an agent outside any workspace, or a person."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from webapp.infra.process.config import settings

DEFAULT_USER = "default"
LOCKS = "locks"
_AGENT_LENGTH = len("agent-") + 36
_PERSONAL = re.compile(r"(?:person|chat|trial)-(\d+)")


class Scope(NamedTuple):
    project_id: str
    name: str

    @classmethod
    def workspace(cls, project_id: str, workspace_id: str) -> "Scope":
        return cls(project_id, f"workspace-{workspace_id}")

    @classmethod
    def agent(cls, project_id: str, agent_id: str, user: str = DEFAULT_USER) -> "Scope":
        """An agent's own memory and folder, or those that it keeps for one outside user."""
        suffix = "" if user == DEFAULT_USER else "-" + hashlib.sha256(user.encode()).hexdigest()[:24]
        return cls(project_id, f"agent-{agent_id}{suffix}")

    @classmethod
    def person(cls, project_id: str, user_id: int) -> "Scope":
        """What is remembered about a person, which all of their personal chats share."""
        return cls(project_id, f"person-{user_id}")

    @classmethod
    def personal_chat(cls, project_id: str, user_id: int, chat_id: str, *, is_trial: bool = False) -> "Scope":
        return cls(project_id, f"{'trial' if is_trial else 'chat'}-{user_id}-{chat_id}")

    @property
    def owner_id(self) -> int | None:
        """The one person to whom this belongs, unless it is shared."""
        return int(match[1]) if (match := _PERSONAL.match(self.name)) else None

    @property
    def is_trial(self) -> bool:
        return self.name.startswith("trial-")

    @property
    def is_outside_user(self) -> bool:
        return self.name.startswith("agent-") and len(self.name) > _AGENT_LENGTH

    @property
    def memory(self) -> "Scope":
        """Where a run here saves what it learns."""
        return Scope.person(self.project_id, self.owner_id) if self.owner_id and not self.is_trial else self

    @property
    def readable(self) -> tuple[str, ...]:
        """The scopes whose memory a run here may read: an outside user's run also gets the agent's own."""
        return (self.name[:_AGENT_LENGTH], self.name) if self.is_outside_user else (self.memory.name,)

    @property
    def folder(self) -> Path:
        """The working folder. It exists once something has been written there."""
        return settings().files / self.project_id / self.name

    def lock_file(self, purpose: str = "writes") -> Path:
        """Tools share the `writes` lock while they change anything here, so that a deletion can wait for them."""
        return settings().files / self.project_id / LOCKS / f"{self.name}.{purpose}"
