"""What each model costs."""

from typing import Any

from flask import g, render_template, request, url_for

from webapp.core.usage import prices
from webapp.infra.errors import NotFound
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import admin_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import read_form, redisplay

bp = admin_blueprint("prices")


def _asked() -> tuple[str, str]:
    provider, model = request.args.get("provider", "").strip(), request.args.get("model", "").strip()
    if not (0 < len(provider) <= 200 and 0 < len(model) <= 200):
        raise NotFound(_("Choose a provider and a model on the Prices page."))
    return provider, model


@bp.get("/prices")
def index() -> Any:
    return render_template("providers/prices.html", models=prices.list_all(), providers=prices.providers())


@bp.get("/prices/edit")
def edit() -> Any:
    provider, model = _asked()
    return render_template(
        "providers/price.html", provider=provider, model=model, price=prices.find_current(provider, model)
    )


@bp.post("/prices/edit")
@redisplay(edit)
def change() -> Any:
    prices.put(g.actor, *_asked(), read_form(prices.Rates))
    return redirect_success(_("The price was saved."), url_for(".index"))


@bp.post("/prices/delete")
def delete() -> Any:
    prices.remove(g.actor, *_asked())
    return redirect_success(_("The price was deleted."), url_for(".index"))
