"""Personal chats: each belongs to one person in one project, and exists from its first message on."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Executable, ForeignKey, Index, Select, bindparam, select, text, update
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts.access import Actor, Right
from webapp.core.chats import channels
from webapp.core.chats.channels import ChannelRef
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import Base, InProject, new_id, storable
from webapp.infra.db.query import Query
from webapp.infra.errors import Invalid, NotFound
from webapp.infra.text import texts
from webapp.infra.text.i18n import _
from webapp.infra.text.tokenize import fold

MAX_TITLE = 100
AUTOMATIC_TITLE = 60
ERASING = text("deleted_at IS NOT NULL AND erased_at IS NULL")


class PersonalChat(Base):
    """A deleted chat keeps a blank row, so that a tab that is still open cannot bring it back."""

    __tablename__ = "personal_chats"
    __table_args__ = (
        Index(None, "project_id", "user_id", "is_pinned", "updated_at"),
        Index(None, "deleted_at", sqlite_where=ERASING, postgresql_where=ERASING),
    )

    id: Mapped[str] = mapped_column(primary_key=True)  # also that of its channel
    project_id: Mapped[InProject]
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    agent_id: Mapped[str | None]  # None lets the coordinator pick for each message
    title: Mapped[str]
    folded: Mapped[str]  # the title as searches see it
    is_pinned: Mapped[bool]
    is_trial: Mapped[bool]  # of an agent's unsaved draft, and so not listed
    created_at: Mapped[int]
    updated_at: Mapped[int]  # when its last message was sent
    deleted_at: Mapped[int | None]
    erased_at: Mapped[int | None]

    @property
    def channel(self) -> ChannelRef:
        return channels.personal(self.project_id, self.user_id, self.id, self.agent_id, is_trial=self.is_trial)


def new_channel(actor: Actor, agent_id: str | None = None, *, is_trial: bool = False) -> ChannelRef:
    """Nothing is stored until a message is sent there."""
    assert actor.user_id, "only people have personal chats"
    return channels.personal(actor.project_id, actor.user_id, new_id(), agent_id, is_trial=is_trial)


def _record_task() -> Executable:
    now = bindparam("now", type_=PersonalChat.updated_at.type)
    names = ("id", "project_id", "user_id", "agent_id", "title", "folded", "is_pinned", "is_trial")
    given: dict[str, Any] = {name: bindparam(name) for name in names}
    insert = store.upsert(PersonalChat).values(**given, created_at=now, updated_at=now)
    exists = PersonalChat.deleted_at.is_(None)
    return insert.on_conflict_do_update(index_elements=["id"], set_={"updated_at": now}, where=exists)


_RECORD_TASK = Query(_record_task)


def record_task(channel: ChannelRef, content: str) -> None:
    """A step of `intake.accept`, which checks the rights. The first message creates the chat, and names it."""
    title = title_from(content)
    owner = {"project_id": channel.project_id, "user_id": channel.scope.owner_id, "agent_id": channel.agent_id}
    named = {"title": title, "folded": fold(title), "is_pinned": False, "is_trial": channel.scope.is_trial}
    if not _RECORD_TASK.run(id=channel.id, now=clock.now(), **owner, **named):
        raise _deleted()


def title_from(content: str) -> str:
    """The message's opening words, without the marks of a heading, a quotation or a code block."""
    lines = (line.lstrip("#>*- \t") for line in storable(content[:2000]).splitlines() if not line.startswith("```"))
    opening = texts.one_line(" ".join(lines)) or "…"
    if len(opening) <= AUTOMATIC_TITLE:
        return opening
    words = opening[:AUTOMATIC_TITLE].rpartition(" ")[0]
    return (words if len(words) > AUTOMATIC_TITLE // 2 else opening[: AUTOMATIC_TITLE - 1]) + "…"


def get(actor: Actor, chat_id: str) -> PersonalChat:
    actor.require(Right.READ)
    chat = store.find(PersonalChat, chat_id.lower())
    if not chat or (chat.project_id, chat.user_id) != (actor.project_id, actor.user_id):
        raise NotFound(_("There is no such chat."))
    if chat.deleted_at:
        raise _deleted()
    return chat


def require_not_deleted(channel: ChannelRef) -> None:
    if (chat := store.find(PersonalChat, channel.id)) and chat.deleted_at:
        raise _deleted()


def select_own(actor: Actor, containing: str = "") -> Select[PersonalChat]:
    """Pinned chats first, and then the most recently used. `containing` is looked for in their titles."""
    actor.require(Right.READ)
    own = select(PersonalChat).filter_by(project_id=actor.project_id, user_id=actor.user_id)
    listed = own.filter_by(deleted_at=None, is_trial=False)
    if wanted := fold(containing.strip()):
        listed = listed.where(PersonalChat.folded.contains(wanted, autoescape=True))
    return listed.order_by(PersonalChat.is_pinned.desc(), PersonalChat.updated_at.desc())


def titles(actor: Actor, chat_ids: Iterable[str]) -> dict[str, str]:
    named = select_own(actor).with_only_columns(PersonalChat.id, PersonalChat.title).order_by(None)
    return dict(store.rows(named.where(PersonalChat.id.in_(set(chat_ids)))))


def rename(actor: Actor, chat_id: str, title: str) -> None:
    if not 0 < len(title := texts.one_line(title)) <= MAX_TITLE:
        raise Invalid(_("Give the chat a title of up to %(count)s characters.", count=MAX_TITLE), field="title")
    _change(actor, chat_id, title=title, folded=fold(title))


def pin(actor: Actor, chat_id: str, is_pinned: bool) -> None:
    _change(actor, chat_id, is_pinned=is_pinned)


def _change(actor: Actor, chat_id: str, **values: Any) -> None:
    if not store.execute(update(PersonalChat).filter_by(id=get(actor, chat_id).id, deleted_at=None).values(values)):
        raise _deleted()


def _deleted() -> NotFound:
    return NotFound(_("This chat has been deleted."))
