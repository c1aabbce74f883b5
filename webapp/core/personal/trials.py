"""Trying an agent's unsaved draft, in a personal chat that is not listed and has a memory and files of its own."""

import contextlib
import dataclasses
from typing import Any

from sqlalchemy import true

from webapp.core.accounts.access import Actor, Right
from webapp.core.agents.profile import Profile, Teammate
from webapp.core.chats import personal, plans
from webapp.core.chats.channels import ChannelRef
from webapp.core.chats.personal import PersonalChat
from webapp.core.chats.tasks import Source
from webapp.core.personal import deletion
from webapp.core.tools import secrets
from webapp.core.workspaces import intake, workspaces
from webapp.infra import clock
from webapp.infra.errors import NotFound

# The draft travels in the question's event. Inline notify channels may hold keys in clear, so a run takes them from
# the saved agent. The other two have no effect on a run.
_LEFT_OUT = ("notify_channels", "schedules", "suggestions")


def send(
    actor: Actor, trial_id: str, agent_id: str | None, draft: Profile, content: str, zone: str | None = None
) -> ChannelRef:
    """Have the draft answer a message. `agent_id` is the agent that it would replace, if there is one.

    Unless `trial_id` names a trial that still exists, a new one begins.
    """
    actor.require(Right.WRITE_AGENTS)
    trial = _find(actor, trial_id)
    if trial and trial.agent_id == agent_id:
        channel = trial.channel
    else:
        channel = personal.new_channel(actor, agent_id, is_trial=True)
    # Without a mode, the saved agent's setting would count too.
    plans_first = plans.is_required(None, workspaces.plans_by_default(channel), Teammate.unsaved(draft))
    mode, profile = "plan" if plans_first else "auto", _without_secrets(actor.project_id, draft)
    intake.accept(actor, channel, content, source=Source.PAGE, mode=mode, zone=zone, profile=profile)
    return channel


def discard(actor: Actor, trial_id: str) -> None:
    """A trial that is already gone is no error."""
    if trial := _find(actor, trial_id):
        deletion.delete_chat(actor, trial.id)


def close_expired() -> None:
    """`deletion.erase_closed` does the rest."""
    deletion.close(PersonalChat.is_trial == true(), PersonalChat.updated_at < clock.now() - clock.DAY)


def _find(actor: Actor, trial_id: str) -> PersonalChat | None:
    with contextlib.suppress(NotFound):
        if (chat := personal.get(actor, trial_id)).is_trial:
            return chat
    return None


def _without_secrets(project_id: str, draft: Profile) -> dict[str, Any]:
    vault = secrets.Vault(project_id)
    kept = {name: value for name, value in dataclasses.asdict(draft).items() if name not in _LEFT_OUT}
    return {name: vault.mask(value) if isinstance(value, str) else value for name, value in kept.items()}
