from typing import Any

from flask import Response, g
from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from webapp.api.inputs import read_json
from webapp.api.policies import management_blueprint
from webapp.api.responses import ok
from webapp.core.accounts.access import Right
from webapp.core.providers import Provider, manage
from webapp.infra.text.i18n import translate
from webapp.web.guards import needs

bp = management_blueprint("providers_api")


class ProviderChanges(manage.Changes):
    model_config = ConfigDict(alias_generator=to_camel)


class NewProvider(ProviderChanges):
    name: str


def view(provider: Provider) -> dict[str, Any]:
    return {
        "name": provider.name,
        "apiKey": provider.masked_key,
        "baseUrl": provider.base_url,
        "description": translate(provider.description),
        "kind": provider.kind,
        "defaultModel": provider.default_model,
        "isDefault": provider.is_default,
        "contextWindow": provider.context_window,
        "images": provider.images,
    }


@bp.post("/providers")
@needs(Right.WRITE_SYSTEM)
def create() -> Response:
    body = read_json(NewProvider)
    return ok(view(manage.create(g.actor, body.name, body)))


@bp.get("/providers")
@needs(Right.READ_SYSTEM)
def index() -> Response:
    return ok([view(provider) for provider in manage.list_all()])


@bp.get("/providers/<name>")
@needs(Right.READ_SYSTEM)
def show(name: str) -> Response:
    return ok(view(manage.get(name)))


@bp.put("/providers/<name>")
@needs(Right.WRITE_SYSTEM)
def change(name: str) -> Response:
    return ok(view(manage.change(g.actor, name, read_json(ProviderChanges))))


@bp.delete("/providers/<name>")
@needs(Right.WRITE_SYSTEM)
def delete(name: str) -> Response:
    manage.remove(g.actor, name)
    return ok()


@bp.post("/providers/<name>/test")
@needs(Right.WRITE_SYSTEM)
def test(name: str) -> Response:
    provider = manage.test(g.actor, name)
    return ok({"model": provider.default_model, "models": provider.models})


@bp.get("/providers/<name>/models")
@needs(Right.READ_SYSTEM)
def models(name: str) -> Response:
    return ok(manage.get(name).models)
