"""What a form carries beside its fields, so that a refusal, a conflict or an error loses nothing that was typed.

`ui.form` records its fields as it renders them, and writes them into one hidden input.
"""

import contextlib
import hashlib
from dataclasses import asdict, dataclass, field

import orjson
from flask import g, request
from flask_login import current_user
from pydantic import TypeAdapter, ValidationError
from werkzeug.datastructures import ImmutableMultiDict, MultiDict

from webapp.infra import crypto
from webapp.infra.errors import Unavailable
from webapp.infra.text import texts

INPUT = "_form"


@dataclass
class FormState:
    """A form as it was rendered. It comes back from the browser unsigned, and grants nothing."""

    key: str = ""  # tells the forms of one page apart
    edits: bool = False  # it changes something that is stored, and others may change that meanwhile
    digests: dict[str, str] = field(default_factory=dict)  # of each field's stored value
    ticked: dict[str, list[str]] = field(default_factory=dict)  # the stored values of each group of check boxes
    texts: list[str] = field(default_factory=list)  # the fields that hold typed text, apart from secrets
    secrets: str = ""  # those typed before a refusal, encrypted


@dataclass
class RenderedForm:
    state: FormState
    stored: dict[str, str] = field(default_factory=dict)  # the values behind `state.digests`
    secrets: dict[str, str] = field(default_factory=dict)

    def add_value(self, name: str, value: str, *, is_text: bool) -> None:
        self.stored[name] = value
        self.state.digests[name] = digest(value)
        if is_text:
            self.state.texts.append(name)

    def add_ticked(self, name: str, values: list[str]) -> None:
        self.state.ticked.setdefault(name, []).extend(values)

    def to_json(self) -> str:
        if self.secrets:
            self.state.secrets = crypto.seal({"owner": _owner(), "values": self.secrets})
        return orjson.dumps({name: value for name, value in asdict(self.state).items() if value}).decode()


_PARSER = TypeAdapter(FormState)


def begin(key: str, edits: bool) -> RenderedForm:
    """Fields record themselves in the form that began last."""
    g.setdefault("rendered_forms", []).append(form := RenderedForm(FormState(key, edits)))
    return form


def current() -> RenderedForm:
    """A field outside any `ui.form` gets one that nobody reads."""
    return g.rendered_forms[-1] if g.get("rendered_forms") else RenderedForm(FormState())


def posted() -> FormState:
    """Empty for a client that sent none, such as a script."""
    with contextlib.suppress(ValidationError):
        return _PARSER.validate_json(request.form.get(INPUT, ""))
    return FormState()


def digest(value: str) -> str:
    """Browsers change line ends, and forms drop outer spaces, so neither counts as an edit."""
    return hashlib.blake2b(texts.normalize_newlines(value).strip().encode(errors="replace"), digest_size=8).hexdigest()


def replace_posted(values: MultiDict[str, str]) -> None:
    request.form = ImmutableMultiDict(values)


def restore_secrets() -> None:
    """A secret field that is left blank after a refusal stands for what was typed into it before."""
    if not (sealed := posted().secrets):
        return
    with contextlib.suppress(Unavailable):
        kept = crypto.unseal(sealed)
        if isinstance(kept, dict) and kept.get("owner") == _owner():
            form = MultiDict(request.form)
            for name, value in kept["values"].items():
                form[name] = form.get(name) or value
            replace_posted(form)


def typed_texts() -> list[str]:
    """What the person wrote in the posted form, without the values that it opened with."""
    state = posted()
    values = ((name, request.form.get(name, "")) for name in dict.fromkeys(state.texts))
    return [value for name, value in values if value.strip() and digest(value) != state.digests.get(name)]


def _owner() -> list[object]:
    """Encrypted values are accepted only from the same person, for the same form."""
    return ["form", current_user.get_id(), request.path]
