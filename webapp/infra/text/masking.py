"""The one rule for taking secrets out of text.

A distinctive value is masked wherever it turns up. One that could be an ordinary word or number is masked only in
the answer to a request that carried it, and only where it stands alone.
"""

import base64
import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from html.entities import codepoint2name

MIN_LENGTH = 4
LONG = 16
MAX_ESCAPE = 36  # the longest form of one character: four bytes, each percent-encoded, or a pair of JSON escapes
_WORD_BREAK = re.compile(r"[-_. @/:]")
_SECRET_WORD = re.compile(
    r"(?:^|[\W_])(?:auth(?:orization)?|pass|pwd|dsn|private|\w*(?:key|token|secret|passw(?:or)?d|passphrase"
    r"|credential|cookie|hook)s?)(?:$|[\W_\d])"
)


def is_distinctive(value: str) -> bool:
    """Whether it is long, or mixes letters and digits as no word, date or name such as us-east-1 does."""
    parts = (part for part in _WORD_BREAK.split(value) if len(part) >= 6)
    is_mixed = any(re.search(r"\d", part) and re.search(r"[^\W\d]", part) for part in parts)
    return len(value) >= LONG or (len(value) >= 8 and is_mixed)


def names_secret(name: str) -> bool:
    """Whether a variable or a header of this name holds a credential: AUTH_TOKEN does, and AUTHOR does not."""
    return bool(_SECRET_WORD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name[:200]).lower()))


class Masker:
    """`labels` maps each secret to what replaces it. `sent` are those of the request that the text answers."""

    def __init__(self, labels: Mapping[str, str], sent: Iterable[str] = ()) -> None:
        echoed = {value for value in sent if len(value) >= MIN_LENGTH}
        masked = sorted((value for value in labels if value in echoed or is_distinctive(value)), key=len, reverse=True)
        self._swaps = [(_pattern(value), labels[value].replace("\\", r"\\")) for value in masked]
        self._longest = MAX_ESCAPE * max(map(len, masked), default=0)

    def text(self, text: str) -> str:
        """Text that has nothing to hide comes back itself, so that it can still be translated."""
        clean = text
        for pattern, label in self._swaps:
            clean = pattern.sub(label, clean)
        return text if clean == text else clean

    def content(self, content: bytes) -> bytes:
        return self.text(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def stream(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        buffer = b""
        for chunk in chunks:
            buffer = self.content(buffer + chunk) if self._swaps else chunk
            cut = max(len(buffer) - self._longest, 0)  # the rest may be the start of a secret
            yield buffer[:cut]
            buffer = buffer[cut:]
        yield buffer


def mask_echo(text: str, sent: Iterable[str], label: str) -> str:
    """For a service's answer to a request that carried these secrets."""
    labels = dict.fromkeys(sent, label)
    return Masker(labels, labels).text(text)


@functools.lru_cache(maxsize=1024)
def _pattern(value: str) -> re.Pattern[str]:
    spelled = "".join(map(_spellings, value))
    if not is_distinctive(value):
        spelled = rf"(?<![A-Za-z0-9]){spelled}(?![A-Za-z0-9])"
    encoded = base64.b64encode(value.encode(errors="replace")).decode().rstrip("=")
    return re.compile(f"{spelled}|{''.join(map(_spellings, encoded))}" if len(encoded) >= 8 else spelled)


def _spellings(character: str) -> str:
    """A character as it is, and as URLs, JSON, JavaScript and HTML escape it."""
    if character.isascii() and character.isalnum():
        return character
    code, raw = ord(character), character.encode(errors="replace")
    units = character.encode("utf-16-be", "replace").hex(" ", 2).split()
    escapes = [
        "".join(f"%(?:25)?{byte:02x}" for byte in raw),
        "".join(rf"\\{{1,2}}u{unit}" for unit in units),
        rf"\\x{code:02x}|&#0{{0,3}}{code};|&#x0{{0,3}}{code:x};",
        *([f"&{name};"] if (name := {39: "apos"}.get(code) or codepoint2name.get(code)) else []),
        *([r"\+"] if character == " " else []),
    ]
    backslashes = r"\\{0,3}" if character in "/\"'\\" else ""
    return f"(?:(?i:{'|'.join(escapes)})|{backslashes}{re.escape(character)})"
