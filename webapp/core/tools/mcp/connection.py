"""How one server is reached: a command to start, or an address."""

import re
import shlex
from dataclasses import dataclass, field, replace
from urllib.parse import unquote, urlsplit

from webapp.infra import urls
from webapp.infra.crypto import MASK
from webapp.infra.db.columns import storable
from webapp.infra.errors import Invalid
from webapp.infra.text import masking
from webapp.infra.text.i18n import _

MAX_CHARACTERS = 32_000
_PLACEHOLDER = re.compile(r"\$\{([\w:.-]+?)(?::-([^}]*))?\}")
_VARIABLE = re.compile(r"[\w.-]+", re.ASCII)


@dataclass(frozen=True, slots=True, repr=False)
class Connection:
    command: list[str] = field(default_factory=list)
    folder: str = ""
    env: dict[str, str] = field(default_factory=dict)
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    sse: bool = False  # the transport that came before Streamable HTTP

    @property
    def command_line(self) -> str:
        return shlex.join(self.command)

    def checked(self) -> "Connection":
        texts = self._texts()
        if bool(self.command) == bool(self.url):
            raise Invalid(_("A server needs either a command or an address."), field="url" if self.url else "command")
        if sum(map(len, texts)) > MAX_CHARACTERS or any(storable(text) != text for text in texts):
            raise Invalid(_("A server’s settings must be text of at most %(limit)s characters.", limit=MAX_CHARACTERS))
        for group, values in (("env", self.env), ("headers", self.headers)):
            for name, value in values.items():
                if not _VARIABLE.fullmatch(name) or (group == "headers" and not re.fullmatch("[ -~]*", value)):
                    raise Invalid(
                        _("“%(name)s” holds a character that cannot be used here.", name=name[:40]), field=group
                    )
        if self.command:
            return Connection(self.command, self.folder, self.env)
        urls.require_http(self.filled().url)
        return Connection(url=self.url, headers=self.headers, sse=self.sse or urlsplit(self.url).path.endswith("/sse"))

    def filled(self) -> "Connection":
        """With the default in place of each `${NAME:-default}`. Crewhall's own environment is never read."""

        def fill(text: str) -> str:
            return _PLACEHOLDER.sub(lambda found: found[0] if found[2] is None else found[2], text)

        env, headers = ({name: fill(value) for name, value in group.items()} for group in (self.env, self.headers))
        return Connection([*map(fill, self.command)], fill(self.folder), env, fill(self.url), headers, self.sse)

    def placeholders(self) -> list[str]:
        """Return each `${NAME}` that has no default and still needs a value."""
        return sorted({found[0] for text in self.filled()._texts() for found in _PLACEHOLDER.finditer(text)})

    def masked(self) -> "Connection":
        """Return a copy with its secrets masked, for display to an administrator."""
        env, headers = (
            {name: _mask_value(value) for name, value in group.items()} for group in (self.env, self.headers)
        )
        url = self.url if not self.url or _mask_value(self.url) != MASK else urls.masked(self.url)
        return replace(self, env=env, headers=headers, url=url)

    def unmasked(self, before: "Connection") -> "Connection":
        """Restore the values that were submitted still masked. Headers are not restored if the URL's origin changed."""
        same_url = self.url == before.masked().url
        if self.url and not same_url:
            urls.require_http(self.url)
        same_site = same_url or (self.url and urls.origin(self.url) == urls.origin(before.url))
        env = _restore_masked(self.env, before.env, "env")
        headers = _restore_masked(self.headers if self.url else {}, before.headers if same_site else {}, "headers")
        if MASK in (url := before.url if same_url else self.url):
            raise Invalid(_("Enter this again in full: part of it is hidden."), field="url")
        return replace(self, env=env, headers=headers, url=url, sse=self.sse or (same_url and before.sse))

    def hide(self, text: str) -> str:
        """For what this server sends: the text without its keys and passwords."""
        values = [value for name, value in (self.env | self.headers).items() if masking.names_secret(name)]
        values += [value.partition(" ")[2] for value in values]  # the token that follows `Bearer`
        values += re.findall(r"://[^/:@\s]*:([^/@\s]+)@", " ".join(self._texts()))
        values += re.findall(r"[\w%.~+-]{16,}", self.url and self.url.removeprefix(urls.origin(self.url)))
        return masking.mask_echo(text, [*values, *map(unquote, values)], MASK)

    def _texts(self) -> list[str]:
        return [*self.command, self.folder, self.url, *self.env.values(), *self.headers.values()]


def split_command(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:
        raise Invalid(_("A quotation mark in the command is never closed."), field="command") from None


def read_pairs(lines: str, field_name: str) -> dict[str, str]:
    """`NAME=value` or `Name: value`, one on each line."""
    pairs = {}
    for number, line in enumerate(lines.splitlines(), 1):
        if found := re.fullmatch(r"""(?:export )?([^=:]+)[=:]\s*(["']?)(.*)\2""", line.strip()):
            pairs[found[1].strip()] = found[3]
        elif line.strip():
            raise Invalid(_("Line %(line)s needs a name and a value, as in NAME=value.", line=number), field=field_name)
    return pairs


def _mask_value(value: str) -> str:
    return value if not value or Connection([value]).placeholders() else MASK


def _restore_masked(given: dict[str, str], before: dict[str, str], field_name: str) -> dict[str, str]:
    for name, value in given.items():
        if value == MASK and name not in before:
            raise Invalid(_("Enter the value of %(name)s again.", name=name[:40]), field=field_name)
    return {name: before[name] if value == MASK else value for name, value in given.items()}
