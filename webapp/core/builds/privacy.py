"""What a build never shows: files that hold credentials, the values in them, and paths of the server."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from webapp.infra.crypto import MASK

SHORTEST_VALUE = 6  # masking anything shorter would garble ordinary words

_FILE = (
    r"\.env[\w.-]*|[\w.-]*\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore)|id_(?:rsa|dsa|ecdsa|ed25519)[\w-]*"
    r"|\.(?:npmrc|pypirc|netrc|htpasswd|git-credentials|dev\.vars)"
    r"|(?:credentials|secrets|client_secret[\w.-]*|service[_-]?account[\w.-]*)\.(?:json|ya?ml|toml)"
)
_SECRET_NAME = re.compile(rf"\.env.*|.*\.(?:env|pem|key)|{_FILE}", re.IGNORECASE | re.DOTALL)
_WORD = re.compile(r"[\w.-]+")
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:\s|\\[nr]){1,8}[\w+/=][^-]{30,}")
_SETTING = re.compile(r"""["']?(?P<name>[\w.-]{1,100})["']?\s{0,9}[=:]\s*["']?(?P<value>[^\s"']+)""")
_SECRET_SETTING = re.compile(r"key|token|secret|pass|pwd|auth|credential|private|hook|dsn", re.IGNORECASE)


def is_secret_file(path: str) -> bool:
    return any(len(name) < 256 and _SECRET_NAME.fullmatch(name) for name in path.split("/"))


def names_secret_file(command: str) -> bool:
    return any(map(is_secret_file, _WORD.findall(command)))


def holds_private_key(text: str) -> bool:
    return bool(_PRIVATE_KEY.search(text))


def secrets_in(text: str) -> Iterator[str]:
    """What to mask wherever it turns up, given the text of a secret file: each line, and each credential alone."""
    for line in map(str.strip, text.splitlines()):
        found = [] if line.startswith("#") else [line]
        for setting in _SETTING.finditer(line):
            if _SECRET_SETTING.search(setting["name"]) or "@" in setting["value"]:
                found.append(setting["value"])
        yield from (value for value in found if len(value) >= SHORTEST_VALUE)


class Scrubber:
    """Takes secrets and the server's paths out of text, or out of every string in JSON data."""

    def __init__(self, secrets: Iterable[str], paths: dict[str, str]) -> None:
        swaps = dict.fromkeys(secrets, MASK) | paths
        self._swaps = sorted(swaps.items(), key=lambda swap: -len(swap[0]))

    def text(self, text: str) -> str:
        """Text that has nothing to hide comes back itself, so that it can still be translated."""
        clean = _PRIVATE_KEY.sub(MASK, text)
        for hidden, shown in self._swaps:
            clean = clean.replace(hidden, shown)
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
