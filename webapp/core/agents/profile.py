"""An agent's configuration for a run. It is derived from the files on every save, and stored beside them."""

import re
from dataclasses import dataclass, field
from typing import Any

PLACEHOLDER = re.compile(r"\$\{(\w+)\}", re.ASCII)  # how an agent names a secret of its project
UNSAVED_ID = "00000000-0000-0000-0000-000000000000"  # stands for any agent that is tried before it is created


@dataclass(slots=True)
class Profile:
    name: str
    title: str = ""
    description: str = ""
    instructions: str = ""  # identity, persona, body and bootstrap files, joined
    provider: str | None = None  # None follows the default provider
    model: str | None = None  # None follows the provider's default model
    fallbacks: list[dict[str, Any]] = field(default_factory=list)  # each has `provider` and `model`
    temperature: float | None = None
    max_tokens: int | None = None
    tools: list[str] = field(default_factory=list)
    ask_first: list[str] = field(default_factory=list)
    approvers: list[str] = field(default_factory=list)  # lower-case e-mail addresses; empty lets any writer approve
    suggestions: list[str] = field(default_factory=list)  # first questions, which an empty chat offers
    mcp_servers: list[str] = field(default_factory=list)
    plan_mode: bool = False
    max_steps: int = 25  # model calls in one task
    max_seconds: int = 1800  # time at work in one task; waiting for a person does not count
    max_history_turns: int = 20  # earlier turns that the model sees word for word
    skills: list[dict[str, str]] = field(default_factory=list)  # each has `name`, `description` and `path`
    schedules: list[dict[str, Any]] = field(default_factory=list)  # `id`, `name`, `cron`, `zone`, `message`, ...
    notify_channels: list[dict[str, str]] = field(default_factory=list)  # inline targets: `type`, `url`, `secret`


@dataclass(frozen=True, slots=True)
class Teammate:
    """An agent as a run sees it."""

    id: str
    version: int
    profile: Profile

    @classmethod
    def unsaved(cls, profile: Profile) -> "Teammate":
        return cls(UNSAVED_ID, 0, profile)

    @property
    def has_files(self) -> bool:
        return self.id != UNSAVED_ID

    @property
    def name(self) -> str:
        return self.profile.name
