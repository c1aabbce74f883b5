"""What a build never shows: files that hold credentials, the values in them, and paths of the server."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from webapp.infra.crypto import MASK
from webapp.infra.text import masking

_FILE = (
    r"\.env[\w.-]*|[\w.-]*\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore)|id_(?:rsa|dsa|ecdsa|ed25519)[\w-]*"
    r"|\.(?:npmrc|pypirc|netrc|htpasswd|git-credentials|dev\.vars)"
    r"|(?:credentials|secrets|client_secret[\w.-]*|service[_-]?account[\w.-]*)\.(?:json|ya?ml|toml)"
)
_SECRET_NAME = re.compile(rf"\.env.*|.*\.(?:env|pem|key)|{_FILE}", re.IGNORECASE | re.DOTALL)
_WORD = re.compile(r"[\w.-]+")
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:\s|\\[nr]){1,8}[\w+/=][^-]{30,}")
_SETTING = re.compile(r"""["']?(?P<name>[\w.-]{1,100})["']?\s{0,9}[=:]\s*["']?(?P<value>[^\s"']+)""")
_STAND_IN = re.compile(r"your|example|change|replace|placeholder|here|xxx|\.\.\.|<", re.IGNORECASE)
_TEMPLATE = re.compile(r"\.env[\w.-]*\.(?:example|sample|template|dist)|\.env[_-](?:example|sample)", re.IGNORECASE)


def is_secret_file(path: str) -> bool:
    return any(len(name) < 256 and _SECRET_NAME.fullmatch(name) for name in path.split("/"))


def is_template(path: str) -> bool:
    """A file such as .env.example lists the settings, and is meant to be handed out."""
    return bool(_TEMPLATE.fullmatch(path.rpartition("/")[2]))


def holds_real_value(text: str) -> bool:
    """Whether a template has a credential in place of a stand-in such as your-key-here."""
    values = (found["value"] for found in _SETTING.finditer(text) if masking.names_secret(found["name"]))
    return any(
        masking.is_distinctive(value) and re.search(r"\d", value) and not _STAND_IN.search(value) for value in values
    )


def names_secret_file(command: str) -> bool:
    return any(map(is_secret_file, _WORD.findall(command)))


def holds_private_key(text: str) -> bool:
    return bool(_PRIVATE_KEY.search(text))


def secrets_in(text: str) -> Iterator[str]:
    """What to mask wherever it turns up, given the text of a secret file: its credentials, and their lines."""
    for line in map(str.strip, text.splitlines()):
        settings = list(_SETTING.finditer(line))
        credentials = [each["value"] for each in settings if masking.names_secret(each["name"]) or "@" in each["value"]]
        if found := [value for value in credentials if _stands_out(value)]:
            yield from (line, *found)
        elif not line.startswith("#") and masking.is_distinctive(settings[-1]["value"] if settings else line):
            yield line


def _stands_out(value: str) -> bool:
    """A password that is a plain word or number, such as `password`, cannot be told from the site's own text."""
    return masking.is_distinctive(value) or (len(value) >= 6 and not (value.isalpha() or value.isdigit()))


class Scrubber:
    """Takes secrets and the server's paths out of text, or out of every string in JSON data."""

    def __init__(self, secrets: Iterable[str], paths: dict[str, str]) -> None:
        labels = dict.fromkeys(filter(_stands_out, secrets), MASK)
        self._masker, self._paths = masking.Masker(labels, sent=labels), paths

    def text(self, text: str) -> str:
        """Text that has nothing to hide comes back itself, so that it can still be translated."""
        clean = self._masker.text(_PRIVATE_KEY.sub(MASK, text))
        for path in sorted(self._paths, key=len, reverse=True):
            clean = clean.replace(path, self._paths[path])
        return text if clean == text else clean

    def content(self, content: bytes) -> bytes:
        """Binary files stay as they are."""
        if b"\0" in content:
            return content
        return self.text(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def data(self, data: Any) -> Any:
        return map_strings(data, self.text)


def map_strings(data: Any, change: Callable[[str], str]) -> Any:
    if isinstance(data, dict):
        return {name: map_strings(value, change) for name, value in data.items()}
    if isinstance(data, list):
        return [map_strings(value, change) for value in data]
    return change(data) if isinstance(data, str) else data
