"""Runs one reading job in a process with limits on its time and memory."""

import hashlib
import marshal
import sys
from typing import Any

import orjson
from gevent import subprocess

from jobs.slots import Slots
from webapp.infra.errors import Invalid
from webapp.infra.process.config import ROOT

TIMEOUT_SECONDS = {"document": 60, "webpage": 20, "grep": 15, "glob": 15}
_CACHE_SIZE = 4

_slots = Slots(4, 3)
_text_cache: dict[tuple[bytes, str, str | None], str] = {}


def call(project_id: str, name: str, *arguments: Any) -> Any:
    """`name` is one of the jobs in `__main__`."""
    argv = [sys.executable, "-m", "jobs.documents", name, str(TIMEOUT_SECONDS[name])]
    with (
        _slots.taken(project_id),
        subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT, env={}) as process,
    ):
        try:
            output = process.communicate(marshal.dumps(arguments), timeout=TIMEOUT_SECONDS[name])[0]
        except subprocess.TimeoutExpired:
            output = b""
        finally:
            process.kill()
    if not output.endswith(b"\n"):
        raise Invalid(f"That was stopped: it needs more than {TIMEOUT_SECONDS[name]} seconds, or too much memory.")
    response = orjson.loads(output)
    if "problem" in response:
        raise Invalid(response["problem"])
    return response["result"]


def document_text(project_id: str, content: bytes, suffix: str, encoding: str | None) -> str:
    """The text of a document. The last few are cached, since a long document is read a page at a time."""
    key = (hashlib.sha256(content).digest(), suffix, encoding)
    text = _text_cache.pop(key, None) or call(project_id, "document", content, suffix, encoding)
    _text_cache[key] = text
    if len(_text_cache) > _CACHE_SIZE:
        del _text_cache[next(iter(_text_cache))]
    return text
