"""Random secrets that are shown once and stored only as a hash: keys, sign-ins and links."""

import hashlib
import secrets

from webapp.infra.db.columns import storable


def generate() -> str:
    return secrets.token_hex(24)


def digest(secret: str) -> str:
    return hashlib.sha256(storable(secret).encode()).hexdigest()
