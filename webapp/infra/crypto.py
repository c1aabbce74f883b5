"""The installation's secret, and what is signed or encrypted with it."""

import base64
import contextlib
import functools
import hmac
import os
import secrets
import tempfile
from pathlib import Path
from typing import Any

import orjson
from cryptography.fernet import Fernet, InvalidToken

from webapp.infra.errors import Unavailable
from webapp.infra.process.config import settings
from webapp.infra.text.i18n import _

SECRET_FILE = "secret.key"
MASK = "****"  # what is shown in place of a secret


def key_for(purpose: str) -> bytes:
    """Derive a 32-byte key for one purpose, so that a signature made for one use is invalid for another."""
    return _derive_key(settings().data, purpose)


def encrypt(text: str) -> str:
    return _fernet().encrypt(text.encode()).decode()


def decrypt(token: str) -> str:
    return _decrypt(settings().data, token)


def seal(data: Any) -> str:
    """Encrypts JSON data, or a dataclass as an object."""
    return encrypt(orjson.dumps(data).decode())


def unseal(token: str) -> Any:
    return orjson.loads(decrypt(token))


@functools.lru_cache(maxsize=256)
def _decrypt(_folder: Path, token: str) -> str:
    try:
        return _fernet().decrypt(token).decode()
    except InvalidToken:
        raise Unavailable(
            _("A stored secret cannot be read: secret.key has changed. Restore that file, or enter the secret again.")
        ) from None


def _fernet() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(key_for("encryption")))


@functools.cache
def _derive_key(folder: Path, purpose: str) -> bytes:
    path = folder / SECRET_FILE
    if not path.exists():
        # Linking a complete file is atomic, so processes that start together all end up with the same secret.
        with tempfile.NamedTemporaryFile("w", dir=folder) as temporary, contextlib.suppress(FileExistsError):
            temporary.write(secrets.token_hex(32))
            temporary.flush()
            os.fsync(temporary.fileno())
            os.link(temporary.name, path)
    return hmac.digest(path.read_bytes().strip(), purpose.encode(), "sha256")
