"""Gunicorn's configuration. The application is imported only in a web process, after gevent has patched it."""

import contextlib
import gc
import logging
import os
import socket
import sys
import time
from typing import Any

from webapp.infra.errors import Problem
from webapp.infra.process import config as crewhall_config
from webapp.infra.process import heartbeat, logs

STARTED_AT = "CREWHALL_STARTED_AT"
LARGE_BODY = 2**20
DRAIN_SECONDS = 30

_settings = crewhall_config.from_environment()

worker_class = "gevent"
workers = _settings.web_processes
worker_connections = _settings.max_streams + 5000  # when streams are at their limit, pages still load
timeout = 20
graceful_timeout = 3  # streams never end by themselves, and their readers reconnect
keepalive = 75  # longer than proxies and clients keep an idle connection, so that they close it first
limit_request_line = 8190
forwarded_allow_ips = ""  # CREWHALL_TRUSTED_PROXIES alone decides whether forwarded headers count
control_socket_disable = True
loglevel = "warning"


def on_starting(_server: Any) -> None:
    crewhall_config.use(_settings)
    logs.setup()
    logs.include_greenlets()
    gunicorn_log = logging.getLogger("gunicorn.error")
    gunicorn_log.handlers, gunicorn_log.propagate = [], True


def pre_fork(_server: Any, _process: Any) -> None:
    gc.freeze()  # a collection would write to the pages that the master shares, and so copy them


def post_fork(_server: Any, _process: Any) -> None:
    gc.set_threshold(20_000)  # open streams hold many objects, and each full collection visits them all


def post_worker_init(process: Any) -> None:
    """Hold requests back until they can be served. Connections wait in the port's queue meanwhile."""
    from webapp.core.accounts import installation
    from webapp.core.admin import setup
    from webapp.core.admin import workers as job_workers
    from webapp.infra.db import upgrade

    if _settings.workers:
        since = int(os.environ[STARTED_AT])
        while not (upgrade.is_current() and job_workers.any_alive(since)):
            if not process.alive:
                return
            process.notify()
            time.sleep(0.03)
    else:
        try:
            upgrade.upgrade()
        except Problem as problem:
            print(f"Error: {problem.message}", file=sys.stderr, flush=True)
            sys.exit(3)  # with this status, gunicorn gives up instead of trying again
    gc.freeze()
    banner = f"Crewhall is running at {installation.public_url()}"
    if link := setup.link():
        banner += f"\n\nOpen this link to create the first account. It works once.\n\n    {link}\n"
    heartbeat.send(banner + "\0")


def pre_request(_process: Any, request: Any) -> None:
    """A socket that always has data never makes its greenlet wait, so a fast upload would stall every other request."""
    if not _has_large_body(request):
        return
    import gevent

    read = request.unreader.chunk

    def read_in_turns(size_hint: int | None = None) -> bytes:
        gevent.sleep(0)
        return bytes(read(size_hint))

    request.unreader.chunk = read_in_turns
    request.force_close()  # now, so that the answer's headers tell the client


def post_request(_process: Any, request: Any, environ: dict[str, Any], response: Any) -> None:
    """After a refusal, discard the rest of a large body and hang up. To hang up at once would lose the answer."""
    if not (response and (response.status_code or 0) >= 400 and _has_large_body(request)):
        return
    import gevent

    client = environ["gunicorn.socket"]
    with contextlib.suppress(OSError), gevent.Timeout(DRAIN_SECONDS, False):
        client.shutdown(socket.SHUT_WR)
        while client.recv(LARGE_BODY):
            gevent.sleep(0.001)


def _has_large_body(request: Any) -> bool:
    return any(
        name == "TRANSFER-ENCODING" or (name == "CONTENT-LENGTH" and int(value) > LARGE_BODY)
        for name, value in request.headers
    )
