"""Text for people, written in English and translated only when it is shown."""

from collections.abc import Callable
from typing import Any, Self


class Message(str):
    """English text that remembers its template, so that a page can show it in the reader's language."""

    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, values: dict[str, Any] | None = None) -> Self:
        message = super().__new__(cls, template % values if values else template)
        message.template, message.values = template, values or {}
        return message

    def translated(self, look_up: Callable[[str], str]) -> str:
        values = {
            name: value.translated(look_up) if isinstance(value, Message) else value
            for name, value in self.values.items()
        }
        template = look_up(self.template)
        return template % values if values else template


def _(template: str, /, **values: Any) -> Message:
    return Message(template, values)


def translate(text: str) -> str:
    """A message in the language of the current request. Any other text comes back as it is."""
    if not isinstance(text, Message):
        return text
    from flask_babel import gettext  # workers serve no request, so they need not load it

    return text.translated(gettext)


def pack(text: str) -> Any:
    """Serialize text as JSON data, keeping a `Message`'s template so that it can be translated later."""
    if not isinstance(text, Message):
        return text
    values = {
        name: value if isinstance(value, int | float) else pack(_text(value)) for name, value in text.values.items()
    }
    return {"template": text.template, "values": values}


def unpack(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    return Message(data["template"], {name: unpack(value) for name, value in data["values"].items()})


def _text(value: object) -> str:
    return value if isinstance(value, str) else str(value)
