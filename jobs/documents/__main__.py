"""The process behind `isolation.call`: arguments on standard input, one line of JSON on standard output."""

import contextlib
import json
import logging
import marshal
import resource
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Any

from jobs.documents import formats, patterns, webpages
from webapp.infra.errors import Problem

MAX_MEMORY_BYTES = 1536 * 1024 * 1024
JOBS: dict[str, Callable[..., Any]] = {
    "document": formats.extract_text,
    "webpage": webpages.extract_text,
    "grep": patterns.grep,
    "glob": patterns.glob,
}


def main(name: str, seconds: int) -> None:
    signal.alarm(seconds + 5)  # the worker, which would stop it sooner, may have died
    with contextlib.suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    logging.disable()
    warnings.simplefilter("ignore")
    try:
        response = {"result": JOBS[name](*marshal.loads(sys.stdin.buffer.read()))}
    except Problem as problem:
        response = {"problem": problem.message}
    except MemoryError:
        return
    sys.stdout.buffer.write(json.dumps(response, ensure_ascii=False).encode(errors="replace") + b"\n")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
