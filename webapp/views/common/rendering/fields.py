"""What the fields of `templates/ui/forms.html` show, and record in their form's state."""

from typing import Any, Literal, NamedTuple

from flask import Flask, g, request

from webapp.infra.process.config import settings
from webapp.infra.text.i18n import translate
from webapp.web import form_state

FieldKind = Literal["text", "choice", "ticks", "secret", "untracked"]


class FieldState(NamedTuple):
    name: str | None
    id: str
    values: list[str]
    error: str | None

    @property
    def value(self) -> str:
        return self.values[0] if self.values else ""


def field_state(name: str | None, value: Any, field_id: str | None, refill: bool, kind: FieldKind) -> FieldState:
    """What a form field shows: its stored value, or after a refusal, what was typed and what is wrong with it."""
    given = value if isinstance(value, list | tuple | set | frozenset) else [value]
    stored = [str(translate(each)) for each in given if each is not None]
    is_refilled = refill and "errors" in g
    values = request.form.getlist(name or "") if is_refilled else stored
    state = FieldState(name, field_id or f"field-{name}", values, g.errors.get(name) if is_refilled else None)
    if name:
        _record(name, kind, stored, state.value)
    return state


def _record(name: str, kind: FieldKind, stored: list[str], shown: str) -> None:
    form = form_state.current()
    if kind == "ticks":
        form.add_ticked(name, stored)
    elif kind == "secret" and shown.strip():
        form.secrets[name] = shown
    elif kind in ("text", "choice"):
        form.add_value(name, stored[0] if stored else "", is_text=kind == "text")


def init_app(app: Flask) -> None:
    app.jinja_env.globals.update(
        field_state=field_state, begin_form=form_state.begin, max_upload_mb=lambda: settings().max_upload_mb
    )
