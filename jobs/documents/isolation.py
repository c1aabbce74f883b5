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

SECONDS = {"document": 60, "webpage": 20, "grep": 15, "glob": 15}
_KEPT_DOCUMENTS = 4

_slots = Slots(4, 3)
_documents: dict[tuple[bytes, str, str | None], str] = {}


def call(project_id: str, name: str, *arguments: Any) -> Any:
    """`name` is one of the jobs in `__main__`."""
    argv = [sys.executable, "-m", "jobs.documents", name, str(SECONDS[name])]
    with (
        _slots.taken(project_id),
        subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT, env={}) as process,
    ):
        try:
            printed = process.communicate(marshal.dumps(arguments), timeout=SECONDS[name])[0]
        except subprocess.TimeoutExpired:
            printed = b""
        finally:
            process.kill()
    if not printed.endswith(b"\n"):
        raise Invalid(f"That was stopped: it needs more than {SECONDS[name]} seconds, or too much memory.")
    answer = orjson.loads(printed)
    if "problem" in answer:
        raise Invalid(answer["problem"])
    return answer["result"]


def document_text(project_id: str, content: bytes, suffix: str, encoding: str | None) -> str:
    """The last few are kept, since a long document is read a page at a time."""
    key = (hashlib.sha256(content).digest(), suffix, encoding)
    text = _documents.pop(key, None) or call(project_id, "document", content, suffix, encoding)
    _documents[key] = text
    if len(_documents) > _KEPT_DOCUMENTS:
        del _documents[next(iter(_documents))]
    return text
