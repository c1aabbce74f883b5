"""Deleting personal chats for good. A chat is closed at once, and a worker finishes what a request could not."""

import contextlib

from sqlalchemy import ColumnElement, delete, select, update

from webapp.core.accounts.access import Actor
from webapp.core.accounts.users import User
from webapp.core.chats import cancellation, erasure, memory, personal
from webapp.core.chats.channels import Channel
from webapp.core.chats.memory import Memory
from webapp.core.chats.personal import PersonalChat
from webapp.core.chats.tasks import Task
from webapp.core.files.scopes import Scope
from webapp.core.inbox import inbox
from webapp.core.workspaces.deletion import ERASE_SECONDS, TOOL_WAIT_SECONDS
from webapp.infra import clock, locks
from webapp.infra.db import store
from webapp.infra.folders import remove_tree
from webapp.infra.process import threads
from webapp.infra.text.i18n import _


def delete_chat(actor: Actor, chat_id: str) -> None:
    """What agents remembered from it stays, since it is the person's memory and not the chat's."""
    chat = personal.get(actor, chat_id)
    close(PersonalChat.id == chat.id)
    _erase(chat, TOOL_WAIT_SECONDS)
    erasure.erase_hidden(ERASE_SECONDS)


def close(*conditions: ColumnElement[bool]) -> None:
    """These chats take no more messages, and wait for `erase_closed`. The caller checks rights."""
    blank = {"deleted_at": clock.now(), "title": "", "folded": ""}
    store.execute(update(PersonalChat).where(PersonalChat.deleted_at.is_(None), *conditions).values(blank))


def forget_user(user: User) -> None:
    """Nobody could ever open these again."""
    close(PersonalChat.user_id == user.id)
    store.execute(delete(Memory).where(Memory.scope == Scope.person("", user.id).name))


def erase_closed() -> None:
    for chat in store.scalars(select(PersonalChat).where(personal.ERASING)):
        _erase(chat, 0)


def _erase(chat: PersonalChat, patience: float) -> None:
    """While a tool is still writing in its folder after `patience` seconds, the chat is left for a later call."""
    scope, its_tasks = chat.channel.scope, Task.channel_id == chat.id
    cancellation.cancel_all(its_tasks, reason=_("This chat has been deleted."))
    with store.transaction():
        erasure.hide(select(Channel.id).where(Channel.id == chat.id))
        inbox.resolve_all(select(Task.id).where(its_tasks))
    with contextlib.suppress(TimeoutError), locks.hold(scope.lock_file(), seconds=patience):
        threads.run(remove_tree, scope.folder)
        memory.erase(scope)
        store.execute(update(PersonalChat).filter_by(id=chat.id).values(erased_at=clock.now()))
