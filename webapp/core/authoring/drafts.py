"""Generates an AGENT.md from a description. A draft is only for review: nothing here saves an agent."""

import secrets

from webapp.core.accounts.access import Actor, Right
from webapp.infra.db.columns import storable
from webapp.infra.errors import Invalid
from webapp.infra.redis import bus, job_queue
from webapp.infra.text.i18n import _

MAX_DESCRIPTION = 8_000
WAIT_SECONDS = 180
TTL_SECONDS = 86_400


def make(actor: Actor, wish: str, *, name: str | None = None, zone: str = "UTC") -> str:
    """Have a worker generate the draft's text. Without `name`, it gets an unused one."""
    actor.require(Right.WRITE_AGENTS)
    if not wish.strip() or len(wish) > MAX_DESCRIPTION:
        raise Invalid(
            _("Say what the agent should do, in %(limit)s characters at most.", limit=MAX_DESCRIPTION), field="wish"
        )
    arguments = {"project_id": actor.project_id, "wish": storable(wish), "name": name, "zone": zone}
    return job_queue.call("agents.draft", seconds=WAIT_SECONDS, **arguments)


def save(project_id: str, text: str) -> str:
    """Holds a draft for a day, so that its page survives a reload. Returns its id."""
    bus.client().set(_key(project_id, draft_id := secrets.token_urlsafe(12)), text, ex=TTL_SECONDS)
    return draft_id


def find(project_id: str, draft_id: str) -> bytes | None:
    with bus.best_effort():
        return bus.client().get(_key(project_id, draft_id))
    return None


def _key(project_id: str, draft_id: str) -> str:
    return f"{bus.PREFIX}draft:{project_id}:{draft_id}"
