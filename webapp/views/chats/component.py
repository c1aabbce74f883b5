"""What a page needs to draw a chat, and how the chat's own requests name their channel."""

import contextlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flask import g, url_for
from itsdangerous import BadData, URLSafeSerializer

from webapp.core import providers
from webapp.core.accounts.access import Right
from webapp.core.agents import roster
from webapp.core.agents.profile import Teammate
from webapp.core.builds import catalog
from webapp.core.chats import audience, channels, plans, tasks, transcript
from webapp.core.chats.channels import ChannelKind, ChannelRef
from webapp.core.chats.tasks import TaskRow
from webapp.core.files.scopes import Scope
from webapp.core.workspaces import workspaces
from webapp.infra import crypto
from webapp.infra.errors import NotFound
from webapp.infra.process.config import settings
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import project_blueprint

bp = project_blueprint("chats")


def _signer() -> URLSafeSerializer:
    return URLSafeSerializer(crypto.key_for("chat token"), salt=g.project.id)


@dataclass
class Chat:
    channel: ChannelRef
    composer: bool = True
    task_id: str | None = None  # the only task that is shown

    @classmethod
    def from_token(cls, token: str) -> "Chat":
        """A token says which channel is meant. It grants nothing: whoever brings it must be of the chat's audience."""
        try:
            channel_id, kind, key, scope, workspace_id, agent_id, composer, task_id = _signer().loads(token)
        except (BadData, ValueError):
            raise NotFound(_("There is no such chat.")) from None
        channel = ChannelRef(channel_id, ChannelKind(kind), key, Scope(g.project.id, scope), workspace_id, agent_id)
        audience.require(g.actor, channel)
        return cls(channel, composer, task_id)

    @cached_property
    def token(self) -> str:
        channel = self.channel
        names = (channel.id, channel.kind, channel.key, channel.scope.name, channel.workspace_id, channel.agent_id)
        return _signer().dumps([*names, self.composer, self.task_id])

    @property
    def may_act(self) -> bool:
        return bool(g.actor.can(Right.CHAT))

    def may_steer(self, turn: transcript.Turn) -> bool:
        return tasks.may_steer(g.actor, turn.sender_id)

    @property
    def is_group(self) -> bool:
        """Whether any agent may answer."""
        return self.channel.agent_id is None

    @property
    def is_personal(self) -> bool:
        return self.channel.kind == ChannelKind.PERSONAL

    def may_replace(self, turn: transcript.Turn) -> bool:
        is_own = turn.sender_id == g.actor.user_id
        if not (self.composer and self.may_act and is_own and not turn.is_replaced):
            return False
        return not self._holds_build_runs or tasks.reload(turn.id).source == tasks.Source.PAGE

    @cached_property
    def _holds_build_runs(self) -> bool:
        """Their owner did not send them from the chat, and repeats them on the build's page."""
        workspace_id = self.channel.workspace_id
        return bool(
            self.is_group and workspace_id and catalog.is_build_workspace(self.channel.project_id, workspace_id)
        )

    def url(self, view: str, **values: Any) -> str:
        return url_for(f"chats.{view}", token=self.token, **values)


def show(
    channel: ChannelRef, *, composer: bool = True, task: TaskRow | None = None, is_new: bool = False
) -> dict[str, Any]:
    """With `task`, that task alone, live, and no box to write in. A personal chat `is_new` until its first message."""
    audience.require(g.actor, channel)
    composer = composer and not channel.scope.is_trial  # its messages need the values of the agent form
    chat = Chat(channel, composer and not task, task.id if task else None)
    floor = channels.floor_of(channel.id)
    cursor = channels.last_event_id(channel.id)  # read first, so that the stream repeats rather than misses
    if task:
        turns, more = transcript.turns(channel.id, [task.id], are_replaced=bool(task.replaced_by)), False
    else:
        turns, more = transcript.page(channel.id, cursor + 1)
    agent = _agent_of(channel)
    return {
        "chat": chat,
        "cursor": cursor,
        "floor": floor,
        "turns": turns,
        "more": more,
        "agent": agent,
        "is_new": is_new,
        "demo": chat.composer and _is_demo(agent),
        "plans_first": chat.composer and plans.is_required(None, workspaces.plans_by_default(channel), agent),
        "upload_mb": settings().max_upload_mb,
    }


def url_of(task: TaskRow) -> str:
    """The page that shows a task among its neighbours, or else its own page."""
    where: dict[str, Any] = {
        "project_id": task.project_id,
        "workspace_id": task.workspace_id,
        "_anchor": f"turn-{task.id}",
    }
    if task.channel_kind == ChannelKind.PERSONAL:
        return url_for("personal.show", chat_id=task.channel_id, **where)
    if not task.workspace_id:
        return url_for("tasks.show", project_id=task.project_id, task_id=task.id)
    if task.channel_kind == ChannelKind.AGENT:
        return url_for("workspaces.agent_chat", agent_id=task.agent_id, **where)
    return url_for("workspaces.chat", **where)


def _agent_of(channel: ChannelRef) -> Teammate | None:
    with contextlib.suppress(NotFound):
        return roster.get_teammate(channel.project_id, channel.agent_id) if channel.agent_id else None
    return None


def _is_demo(agent: Teammate | None) -> bool:
    chosen = agent.profile.provider if agent else None
    return providers.Registry().effective_model(chosen, None).provider == providers.MOCK
