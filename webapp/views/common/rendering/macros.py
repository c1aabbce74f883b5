"""Gives every template the macros of templates/ui as `ui`, and translates messages as they are written out."""

import functools
import html
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlencode

from flask import Flask, g, request, url_for
from flask_babel import get_translations
from jinja2 import Environment, Undefined
from markupsafe import Markup, escape

from webapp.core.accounts import passwords
from webapp.infra.text.i18n import translate

MACRO_FILES = ("basics", "forms", "structure", "content")


class Macros:
    """Finds a macro by name. Files are compiled on first use, which keeps them out of start-up."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment

    def __getattr__(self, name: str) -> Any:
        for file in MACRO_FILES:
            if macro := getattr(self._environment.get_template(f"ui/{file}.html").module, name, None):
                setattr(self, name, macro)
                return macro
        raise AttributeError(name)


def attributes(given: dict[str, Any], **more: Any) -> Markup:
    """HTML attributes. True gives a bare name; False and None give nothing."""
    written = []
    for key, value in (more | given).items():
        name = html.escape(key.replace("_", "-"))
        if value is True:
            written.append(f" {name}")
        elif value is not None and value is not False and not isinstance(value, Undefined):
            # Markup from a template's _() may hold quotes, so it goes back to text before it is escaped.
            text = value.unescape() if isinstance(value, Markup) else translate(value)
            written.append(f' {name}="{escape(text)}"')
    return Markup("".join(written))


def option_tags(options: Iterable[Any], chosen: list[str]) -> Markup:
    """Each option is a value, or a value and its label. Lists of zones run to hundreds, too many for a template."""
    pairs: Any = ((option, option) if isinstance(option, str | int | float) else option for option in options)
    return Markup("\n".join([_option_tag(str(key), translate(label), str(key) in chosen) for key, label in pairs]))


@functools.lru_cache(maxsize=2048, typed=True)  # typed, since Markup equals the same plain text
def _option_tag(value: str, label: Any, is_chosen: bool) -> str:
    text = label if isinstance(label, Markup) else html.escape(str(label))
    return f'<option value="{html.escape(value)}" {"selected" * is_chosen}>{text}</option>'


def gettext(text: str, /, **values: Any) -> Markup:
    """A template's `_`. A page calls it hundreds of times, and Jinja's own looks for the catalogue each time."""
    if (catalogue := g.get("catalogue")) is None:
        catalogue = g.catalogue = get_translations()
    words = Markup(catalogue.gettext(text))
    return words % values if "%" in words else words


def icon_sprite() -> str:
    if "icon_sprite" not in g:
        g.icon_sprite = url_for("static", filename="vendor/lucide-1.94.0/icons.svg")
    return g.icon_sprite


def url_with(**changes: Any) -> str:
    """This page's address with some of its query changed. None removes a parameter."""
    query = {name: value for name, value in (request.args.to_dict() | changes).items() if value is not None}
    return f"{request.script_root}{request.path}?{urlencode(query)}"


def init_app(app: Flask) -> None:
    environment = app.jinja_env
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.finalize = translate
    environment.globals.update(
        ui=Macros(environment),
        _=gettext,
        attributes=attributes,
        option_tags=option_tags,
        icon_sprite=icon_sprite,
        url_with=url_with,
        shortest_password=passwords.MIN_LENGTH,
    )
