from dataclasses import replace
from typing import Any

from flask import Response, g
from pydantic import BaseModel, Field

from webapp.api.inputs import read_json
from webapp.api.policies import management_blueprint
from webapp.api.responses import ok
from webapp.core.accounts.access import Right
from webapp.core.notify import channels
from webapp.core.notify.base import Target
from webapp.core.notify.kinds import webhook
from webapp.infra import clock
from webapp.infra.text.i18n import translate
from webapp.web.guards import needs

bp = management_blueprint("notify_api")


class Change(BaseModel, coerce_numbers_to_str=True):
    """What is left out, or null, stays as it is."""

    name: str | None = None
    type: str | None = None
    url: str | None = None
    secret: str | None = None
    to: str | None = None
    sender: str | None = None
    user: str | None = None
    description: str | None = None
    gets_inbox: bool | None = Field(None, alias="getsInbox")

    def applied_to(self, target: Target) -> Target:
        return replace(target, **self.model_dump(include=set(Target.__slots__), exclude_none=True))


class Creation(Change):
    name: str
    type: str
    generate_secret: bool = Field(False, alias="generateSecret")


@bp.get("/notify-channels")
@needs(Right.READ_AGENTS)
def index() -> Response:
    return ok([_view(channel) for channel in channels.list_all(g.actor.project_id)])


@bp.post("/notify-channels")
@needs(Right.WRITE_AGENTS)
def create() -> Response:
    body = read_json(Creation)
    made = {"secret": webhook.new_secret()} if body.generate_secret and body.type == "webhook" else {}
    target = replace(body.applied_to(Target(body.type)), **made)
    return ok(_view(channels.create(g.actor, body.name, target, body.description or "", bool(body.gets_inbox))) | made)


@bp.get("/notify-channels/<name>")
@needs(Right.READ_AGENTS)
def show(name: str) -> Response:
    return ok(_view(channels.get_by_name(g.actor.project_id, name)))


@bp.put("/notify-channels/<name>")
@needs(Right.WRITE_AGENTS)
def change(name: str) -> Response:
    channel, body = channels.get_by_name(g.actor.project_id, name), read_json(Change)
    kept = channel.masked if body.type in (None, channel.type) else Target(channel.type, channel.masked_url)
    description = channel.description if body.description is None else body.description
    gets_inbox = channel.gets_inbox if body.gets_inbox is None else body.gets_inbox
    return ok(_view(channels.change(g.actor, name, body.applied_to(kept), description, gets_inbox, body.name)))


@bp.delete("/notify-channels/<name>")
@needs(Right.WRITE_AGENTS)
def delete(name: str) -> Response:
    channels.remove(g.actor, name)
    return ok()


@bp.post("/notify-channels/<name>/test")
@needs(Right.WRITE_AGENTS)
def test(name: str) -> Response:
    channels.send_test(g.actor, name)
    return show(name)


def _view(channel: channels.NotifyChannel) -> dict[str, Any]:
    shown = channel.masked
    return {
        "name": channel.name,
        "type": channel.type,
        "url": shown.url,
        "description": channel.description,
        **{field: value for field in ("secret", "to", "sender", "user") if (value := getattr(shown, field))},
        "getsInbox": channel.gets_inbox,
        "lastDeliveryAt": clock.iso(channel.tried_at),
        "lastError": channel.last_error and translate(channel.last_error),
    }
