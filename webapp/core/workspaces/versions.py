"""Editing a message, or having its answer written again. The new turn replaces the old one, which stays readable."""

from sqlalchemy import select, update

from webapp.core import providers
from webapp.core.accounts.access import Actor, Right
from webapp.core.agents import roster
from webapp.core.agents.tables import Agent
from webapp.core.chats import history, tasks
from webapp.core.chats.channels import ChannelKind
from webapp.core.chats.event_types import Event, Kind, Replacement
from webapp.core.chats.events import COLUMNS, EventRow
from webapp.core.chats.tasks import Source, Task, TaskRow
from webapp.core.inbox import inbox
from webapp.core.providers import EffectiveModel, Provider
from webapp.core.workspaces import intake
from webapp.infra.db import store
from webapp.infra.errors import Conflict, Forbidden, Invalid
from webapp.infra.text.i18n import _


def get_own(actor: Actor, task_id: str) -> TaskRow:
    """Nobody may put words in another person's mouth, so only its sender replaces a message."""
    task = tasks.get(actor, task_id, Right.CHAT)
    if task.source != Source.PAGE or task.user_id != actor.user_id:
        raise Forbidden(_("You can change only the messages that you sent in a chat yourself."))
    return task


def replace(actor: Actor, task_id: str, content: str | None = None, model: EffectiveModel | None = None) -> TaskRow:
    """Without `content`, the same words are sent again. Asking twice for the same version gives the same task."""
    task = get_own(actor, task_id)
    content = task.content if content is None else content
    if model and model not in list_models(actor):
        raise Invalid(_("This model is not available. Choose another."), field="model")
    # The agent's fallbacks are dropped, or another model might answer in the name of the chosen one.
    changes = {"profile": _profile_of(task) | model._asdict() | {"fallbacks": []}} if model else {}
    with store.transaction():
        store.advisory_lock(f"replace/{task.channel_id}")
        if newer_id := tasks.reload(task.id).replaced_by:
            if (newer := tasks.reload(newer_id)).content != content:
                raise Conflict(_("This message already has a newer version."))
            return newer
        replaces = preview(task)
        newer = intake.resend(actor, task, content=content, source=Source.PAGE, replaces=replaces, **changes)
        _set_aside(task, replaces["task_ids"], newer)
    return newer


def preview(task: TaskRow) -> Replacement:
    """What replacing this turn sets aside. In a personal chat, that includes the turns which built on it."""
    affected = select(Task.id, Task.last_event_id).where(Task.replaced_by.is_(None))
    if task.channel_kind == ChannelKind.PERSONAL:
        affected = affected.where(Task.channel_id == task.channel_id, Task.first_event_id >= task.first_event_id)
    else:
        affected = affected.where(Task.id == task.id)
    rows = store.rows(affected.order_by(Task.first_event_id))
    if any(row.last_event_id is None for row in rows):
        raise Conflict(_("An agent is still at work on this. Wait for it, or stop it first."))
    task_ids = [row.id for row in rows]
    return {"task_ids": task_ids, "side_effects": _side_effects(task_ids)}


def list_models(actor: Actor) -> list[EffectiveModel]:
    """Those in use here. Whoever may edit agents could put any model to use, and so is offered them all."""
    registry = providers.Registry()
    in_use = store.scalars(roster.select_all(actor.project_id).with_only_columns(Agent.profile))
    offered = [registry.effective_model(each.get("provider"), each.get("model")) for each in in_use]
    for provider in store.scalars(select(Provider).order_by(Provider.name)):
        others = provider.models if actor.can(Right.WRITE_AGENTS) else []
        offered += (registry.effective_model(provider.name, model) for model in (None, *others))
    return [each for each in dict.fromkeys(offered) if each.model]


def _logged(task_ids: list[str], *kinds: str) -> list[Event]:
    columns = (column if column.name != "text" else EventRow.kind for column in COLUMNS)  # results can be large
    wanted = select(*columns).where(EventRow.task_id.in_(task_ids), EventRow.kind.in_(kinds))
    return [Event(*row) for row in store.rows(wanted.order_by(EventRow.id))]


def _profile_of(task: TaskRow) -> dict[str, object]:
    return next((each.data.get("profile", {}) for each in Kind.QUESTION.filter(_logged([task.id], Kind.QUESTION))), {})


def _side_effects(task_ids: list[str]) -> list[str]:
    logged = _logged(task_ids, Kind.QUESTION, Kind.TOOL_CALL, Kind.TOOL_RESPONSE)
    replacements = (each.data["replaces"] for each in Kind.QUESTION.filter(logged) if "replaces" in each.data)
    earlier = [name for replacement in replacements for name in replacement["side_effects"]]
    return list(dict.fromkeys([*earlier, *history.side_effects(logged)]))


def _set_aside(task: TaskRow, task_ids: list[str], newer: TaskRow) -> None:
    versions = Task.id.in_(task_ids) | Task.replaced_by.in_(task_ids)
    store.execute(update(Task).where(versions).values(replaced_by=newer.id))
    inbox.resolve_all(select(Task.id).where(Task.id.in_(task_ids)))
    history.drop_summaries_after(task.channel_id, task.first_event_id)
