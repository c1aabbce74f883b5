"""The unit of isolation for memory and files: a workspace, or an agent outside any workspace."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from webapp.infra.process.config import settings

DEFAULT_USER = "default"
LOCKS = "locks"
_UUID_LENGTH = 36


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

    @property
    def readable(self) -> tuple[str, ...]:
        """The scopes whose memory a run here may read: an outside user's run also gets the agent's own."""
        shared = self.name[: len("agent-") + _UUID_LENGTH]
        return (shared, self.name) if self.name.startswith("agent-") and shared != self.name else (self.name,)

    @property
    def folder(self) -> Path:
        """The working folder. It exists once something has been written there."""
        return settings().files / self.project_id / self.name

    def lock_file(self, purpose: str = "writes") -> Path:
        """Tools share the `writes` lock while they change anything here, so that a deletion can wait for them."""
        return settings().files / self.project_id / LOCKS / f"{self.name}.{purpose}"
