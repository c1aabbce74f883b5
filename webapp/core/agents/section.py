"""Reads typed values from a group of settings, accepting alternative spellings of keys and values."""

import difflib
import re
import unicodedata
from typing import Any

from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "y", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "n", "0"), False
)
_SEPARATORS = re.compile(r"[\s,;，；、]+")
_NUMBER = re.compile(r"[+-]?(\d{1,9}(\.\d*)?|\.\d+|\d,\d\d?)")


def normalize_key(key: str) -> str:
    """The same for `max_iterations`, `maxIterations` and `Max-Iterations`."""
    return re.sub(r"[\s_\-\u200b\ufeff]", "", unicodedata.normalize("NFKC", key)).casefold()


def matching_keys(settings: dict[str, Any], *names: str) -> list[str]:
    """The keys that spell one of these names, in the order of the names."""
    return [key for name in names for key in settings if normalize_key(key) == normalize_key(name)]


class Section:
    """A group of settings. A value of the wrong type raises an error that names it, so nothing is ignored silently."""

    def __init__(self, settings: dict[str, Any], prefix: str = "", all_sections: "list[Section] | None" = None) -> None:
        self.settings, self.prefix = settings, prefix
        self.requested_keys: set[str] = set()
        self.all_sections = [] if all_sections is None else all_sections
        self.all_sections.append(self)

    def value(self, *names: str) -> Any:
        self.requested_keys.update(names)
        keys = [key for key in matching_keys(self.settings, *names) if self.settings[key] is not None]
        if any(self.settings[key] != self.settings[keys[0]] for key in keys):
            first, second = (self.prefix + key for key in (keys[0], keys[-1]))
            raise Invalid(_("AGENT.md sets both “%(first)s” and “%(second)s”. Keep one.", first=first, second=second))
        return self.settings[keys[0]] if keys else None

    def text(self, *names: str) -> str:
        value = self.value(*names)
        if isinstance(value, list | dict):
            raise Invalid(_("In AGENT.md, “%(name)s” must be text. Put quotes around it.", name=self.prefix + names[0]))
        return str(value or "").strip()

    def flag(self, *names: str, default: bool = False) -> bool:
        if not (text := self.text(*names)):
            return default
        if text.lower() not in _BOOLEANS:
            raise Invalid(_("In AGENT.md, “%(name)s” must be true or false.", name=self.prefix + names[0]))
        return _BOOLEANS[text.lower()]

    def number(self, *names: str, minimum: int, maximum: int) -> float | None:
        if not (text := self.text(*names)):
            return None
        if _NUMBER.fullmatch(text) and minimum <= (number := float(text.replace(",", "."))) <= maximum:
            return number
        name = self.prefix + names[0]
        raise Invalid(
            _(
                "In AGENT.md, “%(name)s” must be a number from %(least)s to %(most)s.",
                name=name,
                least=minimum,
                most=maximum,
            )
        )

    def integer(self, *names: str, minimum: int, maximum: int) -> int | None:
        if (number := self.number(*names, minimum=minimum, maximum=maximum)) is None:
            return None
        if not number.is_integer():
            raise Invalid(_("In AGENT.md, “%(name)s” must be a whole number.", name=self.prefix + names[0]))
        return int(number)

    def names(self, *names: str) -> list[str]:
        """A list, names with commas between them, or a list of `name:` entries."""
        value = self.value(*names) or []
        found = []
        error = Invalid(_("In AGENT.md, “%(name)s” must be a list of names.", name=self.prefix + names[0]))
        if isinstance(value, dict):
            raise error
        for item in _SEPARATORS.split(value) if isinstance(value, str) else value:
            if isinstance(item, dict):
                item = Section(item).text("name") or item
            if isinstance(item, list | dict):
                raise error
            found += [part.strip() for part in re.split("[,，]", item or "")]
        return list(dict.fromkeys(filter(None, found)))

    def section(self, *names: str, shorthand: str | None = None) -> "Section":
        """Return a nested group. A plain string in its place is read as the group's `shorthand` setting."""
        return self.child(self.value(*names), names[0], shorthand)

    def child(self, value: Any, name: str, shorthand: str | None = None) -> "Section":
        if isinstance(value, str) and shorthand:
            value = {shorthand: value}
        if value and not isinstance(value, dict):
            raise Invalid(_("In AGENT.md, “%(name)s” must be a group of settings.", name=self.prefix + name))
        return Section(value or {}, f"{self.prefix}{name}.", self.all_sections)

    def misspellings(self) -> list[str]:
        """Warnings about unknown names, here or in any inner group, that look like known ones or are misplaced."""
        notes: list[str] = []
        for section in self.all_sections:
            known = {normalize_key(name): self.prefix + name for name in sorted(self.requested_keys)}
            known |= {normalize_key(name): section.prefix + name for name in sorted(section.requested_keys)}
            for key in section.settings:
                if matching_keys({key: None}, *section.requested_keys):
                    continue
                for close in difflib.get_close_matches(normalize_key(key), known, 1, 0.8):
                    wrong, right = section.prefix + key, known[close]
                    notes.append(_("“%(wrong)s” is ignored. Did you mean “%(right)s”?", wrong=wrong, right=right))
        return notes


def put(settings: dict[str, Any], names: tuple[str, ...], value: Any) -> None:
    """Set a value under the spelling that is already there. None removes it."""
    keys = matching_keys(settings, *names)
    for key in keys if value is None else keys[1:]:
        del settings[key]
    if value is not None:
        settings[keys[0] if keys else names[0]] = value


def entries(value: Any, *, key: str, marker_keys: tuple[str, ...]) -> list[Any]:
    """Normalize a setting to a list of entries.

    It may be a list, a single entry (recognized by one of `marker_keys`), or a mapping whose keys become each entry's
    `key` setting.
    """
    if isinstance(value, list):
        return [entry for entry in value if entry is not None]
    if not isinstance(value, dict) or matching_keys(value, *marker_keys):
        return [value] if value else []
    named = {name: entry if isinstance(entry, dict) else {marker_keys[0]: entry} for name, entry in value.items()}
    return [entry if matching_keys(entry, key) else {key: name} | entry for name, entry in named.items()]
