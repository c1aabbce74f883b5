"""Logs on standard error: a JSON object a line, or plain lines in a terminal. Credentials are masked in both."""

import logging
import re
import sys
from contextvars import ContextVar
from typing import Any

import orjson

from webapp.infra import clock
from webapp.infra.process.config import settings

task_id: ContextVar[str | None] = ContextVar("task_id", default=None)

_CREDENTIALS = re.compile(
    r"(proj_[0-9a-f-]{36}_|\bBearer\s+|\bsk-|\beyJ|/bot\d+:|[?&]\w*(?:token|key|secret|password)=)[\w.~%+/=-]+"
    r"|(://[^\s:/@]*:)[^\s@/]+(?=@)",
    re.IGNORECASE,
)


def mask_credentials(text: str) -> str:
    return _CREDENTIALS.sub(r"\1\2***", text)


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        task = f" (task {task_id.get()})" if task_id.get() else ""
        text = mask_credentials(super().format(record))
        return f"{self.formatTime(record, '%H:%M:%S')} {record.levelname.lower()}{task}: {text}"


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": clock.iso(int(record.created * clock.SECOND)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "task_id": task_id.get(),
            "message": _sanitize(record.getMessage()),
            "error": record.exc_info and _sanitize(self.formatException(record.exc_info)),
        }
        return orjson.dumps({name: value for name, value in entry.items() if value}).decode()


def _sanitize(text: str) -> str:
    return mask_credentials(text).encode(errors="replace").decode()


def setup() -> None:
    """Call it once in each long-running process, after the settings are in use."""
    log_format = settings().log_format or ("text" if sys.stderr.isatty() else "json")
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter() if log_format == "json" else _TextFormatter())
    # Below WARNING, libraries log full URLs, which can contain secrets.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for package in ("webapp", "jobs", "__main__"):
        logging.getLogger(package).setLevel(settings().log_level.upper())


def include_greenlets() -> None:
    """Log uncaught greenlet exceptions. By default gevent prints them directly, unmasked and over many lines."""
    from gevent.hub import Hub

    def report(_hub: Hub, _context: object, *exc_info: Any) -> None:
        logging.getLogger(__name__).error("A greenlet failed", exc_info=exc_info)

    Hub.print_exception = report
