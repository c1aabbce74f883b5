"""Who is acting in a project, and what they may do there."""

from dataclasses import dataclass
from enum import StrEnum

from webapp.infra.errors import Forbidden
from webapp.infra.redis import bus
from webapp.infra.text.i18n import _


class Right(StrEnum):
    READ = "tasks:read"
    WRITE = "tasks:write"
    CHAT = "tasks:chat"  # the part of WRITE that changes nothing shared: sending, and acting on one's own tasks
    READ_AGENTS = "employees:read"
    WRITE_AGENTS = "employees:write"
    READ_SYSTEM = "system:read"
    WRITE_SYSTEM = "system:write"
    MANAGE = "project:manage"  # members, keys, secrets, notify channels and publishing; no key has it

    @property
    def for_keys(self) -> "Right":
        """The permission that gives a key this right."""
        return Right.WRITE if self == Right.CHAT else self


class Role(StrEnum):
    VIEWER = "viewer"
    CHATTER = "chatter"
    MEMBER = "member"
    OWNER = "owner"


SYSTEM_RIGHTS = frozenset({Right.READ_SYSTEM, Right.WRITE_SYSTEM})
KEY_RIGHTS = frozenset(Right) - {Right.MANAGE, Right.CHAT}
ROLE_RIGHTS = {
    Role.VIEWER: frozenset({Right.READ, Right.READ_AGENTS}),
    Role.CHATTER: frozenset({Right.READ, Right.READ_AGENTS, Right.CHAT}),
    Role.MEMBER: frozenset(Right) - SYSTEM_RIGHTS - {Right.MANAGE},
    Role.OWNER: frozenset(Right) - SYSTEM_RIGHTS,
}


@dataclass(frozen=True, slots=True)
class Actor:
    """A signed-in person (`user_id`), a key (`key_id`), or with neither, Crewhall itself."""

    project_id: str
    name: str
    rights: frozenset[Right]
    user_id: int | None = None
    key_id: str | None = None
    role: str = Role.MEMBER
    sign_in: str | None = None  # the id of the user's `SignIn` row
    generation: int = 0  # the `Key.generation` of the secret that was presented; rotation increments it

    @classmethod
    def system(cls, project_id: str) -> "Actor":
        return cls(project_id, "Crewhall", frozenset(Right), role=Role.OWNER)

    @classmethod
    def command_line(cls, project_id: str = "") -> "Actor":
        return cls(project_id, "Command line", frozenset(Right), role=Role.OWNER)

    @property
    def only_chats(self) -> bool:
        return self.role == Role.CHATTER

    def can(self, right: str) -> bool:
        return right in self.rights or (right == Right.CHAT and Right.WRITE in self.rights)

    def require(self, right: Right) -> None:
        if self.can(right):
            return
        if self.key_id:
            raise Forbidden(_("This key lacks the permission %(permission)s.", permission=right.for_keys.value))
        if right in SYSTEM_RIGHTS:
            raise Forbidden(_("Only an administrator can do this."))
        raise Forbidden(_("Your role in this project does not allow this. Ask an owner of the project."))


def announce_change() -> None:
    """Make every open stream check its client's rights again. Call it when someone may have lost access."""
    bus.publish("access", {})
