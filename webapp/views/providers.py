"""The Providers page, and the step after set-up that connects the first one."""

from typing import Any

from flask import g, render_template, request, url_for

from webapp.core.providers import MOCK, Endpoint, Provider, demo_is_default, kinds, manage, presets
from webapp.infra.db import store
from webapp.infra.errors import Invalid, Unavailable, Upstream
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import admin_blueprint
from webapp.views.common.flashes import redirect_error, redirect_success
from webapp.views.common.forms import keep_typed, read_form, redisplay
from webapp.web.htmx import redirect_page, wants_partial
from webapp.web.middleware import locale

bp = admin_blueprint("providers")


class NewProvider(manage.Changes):
    name: str = ""
    untested: bool = False


class ChangedProvider(manage.Changes):
    name: str = ""
    other_model: manage.ModelName = ""
    forget_key: bool = False


@bp.get("/providers")
def index() -> Any:
    offered = presets.offered(locale.language())
    return render_template("providers/index.html", providers=manage.list_all(), presets=offered, demo=MOCK)


@bp.get("/welcome")
def welcome() -> Any:
    offered = presets.offered(locale.language())
    return render_template("providers/welcome.html", presets=offered, chat=url_for("projects.start"))


@bp.get("/connect/<preset>")
def new(preset: str) -> Any:
    chosen = presets.for_name(preset)
    return render_template(
        _template("new", "_connect"),
        preset=chosen,
        name=manage.free_name(chosen.name) if chosen.base_url else "",
        kinds=kinds.available(),
        first=demo_is_default(),
        welcome="welcome" in request.args,
    )


@bp.post("/connect/<preset>")
@redisplay(new)
def create(preset: str) -> Any:
    form = read_form(NewProvider)
    if presets.for_name(preset).key_page and not form.api_key:
        raise Invalid(_("Paste your API key here."), field="api_key")
    form.is_default = form.is_default or demo_is_default()
    provider = manage.create(g.actor, form.name or manage.name_for(form.base_url or ""), form, tested=not form.untested)
    if form.untested:
        return _saved(provider.name)
    return redirect_success(
        _connected_message(provider), url_for("projects.start") if "welcome" in request.args else url_for(".index")
    )


@bp.get("/providers/<name>")
def edit(name: str) -> Any:
    if name == MOCK:
        return redirect_page(url_for(".index"))
    provider = manage.get(name)
    models = sorted({*provider.models, provider.default_model or ""} - {""})
    window = Endpoint(name, provider.kind, provider.base_url).window(provider.default_model or "")
    return render_template(
        _template("edit", "_settings"), provider=provider, models=models, window=window, kinds=kinds.available()
    )


@bp.post("/providers/<name>")
@redisplay(edit)
def change(name: str) -> Any:
    form = read_form(ChangedProvider)
    # A form sends every field, so one that was left blank is cleared. Only the key is kept.
    form.base_url, form.description = form.base_url or "", form.description or ""
    form.context_window = form.context_window or 0
    form.default_model = form.other_model or form.default_model
    form.api_key = form.api_key or ("" if form.forget_key else None)
    if "test" in request.form:
        tested = manage.test(g.actor, name, form)
        keep_typed()
        g.tested = _("The model %(model)s answered. Nothing was saved.", model=tested.default_model)
        return edit(name)
    with store.transaction():
        manage.change(g.actor, name, form)
        if form.name.strip() not in ("", name):
            name = manage.rename(g.actor, name, form.name).name
    return _saved(name)


@bp.post("/providers/<name>/test")
def test(name: str) -> Any:
    back = url_for(".index")
    try:
        return redirect_success(_connected_message(manage.test(g.actor, name)), back)
    except (Invalid, Upstream, Unavailable) as problem:
        return redirect_error(problem, back)


@bp.post("/providers/<name>/default")
def make_default(name: str) -> Any:
    manage.change(g.actor, name, manage.Changes(is_default=True))
    return redirect_success(_("Agents that name no provider now use “%(name)s”.", name=name), url_for(".index"))


@bp.post("/providers/<name>/delete")
def delete(name: str) -> Any:
    try:
        manage.remove(g.actor, name)
    except Invalid as problem:
        return redirect_error(problem, url_for(".edit", name=name))
    return redirect_success(_("“%(name)s” was deleted.", name=name), url_for(".index"))


def _template(page: str, form: str) -> str:
    return f"providers/{form if wants_partial() else page}.html"


def _saved(name: str) -> Any:
    return redirect_success(_("Saved. Use Test connection to see whether it works."), url_for(".edit", name=name))


def _connected_message(provider: Provider) -> str:
    return _("“%(name)s” is connected: the model %(model)s answered.", name=provider.name, model=provider.default_model)
