"""Headless Chromium with no network of its own, driven through a pipe in the DevTools protocol."""

import contextlib
import itertools
import json
import os
import signal
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gevent
import orjson
from gevent import subprocess
from gevent.event import AsyncResult
from gevent.lock import Semaphore
from gevent.pool import Group

from jobs.sandbox import detection, process
from jobs.sandbox.backends import Command
from webapp.infra.errors import Unavailable, Upstream
from webapp.infra.process import programs
from webapp.infra.process.config import settings
from webapp.infra.text.i18n import _

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    # No name or address resolves, and WebRTC gets no UDP. What a page may load is handed to it through the pipe.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--block-new-web-contents",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--hide-scrollbars",
    "--mute-audio",
    "--no-first-run",
)
# Chromium wants its pipe on descriptors 3 and 4.
_LAUNCH = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null'
_PIPES: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}

Listener = Callable[["Tab", str, dict[str, Any]], None]


def chromium_path() -> Path:
    configured = settings().chromium
    if found := programs.on_path(*([configured] if configured else PROGRAMS)):
        return found.absolute()
    raise Unavailable(
        _("There are no screenshots, because Chromium is not installed. An administrator can install it on the server.")
    )


class Tab:
    """Calls go out in order. Each event reaches the listener in a greenlet of its own, so it may make calls too."""

    def __init__(self, browser: Any, listener: Listener) -> None:
        self._browser, self._listener = browser, listener
        self._message_ids, self._write_lock = itertools.count(1), Semaphore()
        self._pending: dict[int, AsyncResult] = {}
        self._session: dict[str, str] = {}
        self.greenlets = Group()
        self._reader = self.greenlets.spawn(self._read)

    def attach(self) -> None:
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}

    def call(self, method: str, **params: Any) -> dict[str, Any]:
        message_id = next(self._message_ids)
        response = self._pending[message_id] = AsyncResult()
        with self._write_lock, contextlib.suppress(BrokenPipeError):
            self._browser.stdin.write(
                orjson.dumps({"id": message_id, "method": method, "params": params, **self._session})
            )
            self._browser.stdin.write(b"\0")
            self._browser.stdin.flush()
        gevent.wait([response, self._reader], count=1)
        if not response.ready():
            raise Unavailable(
                _("There are no screenshots, because Chromium stopped. An administrator can check that it runs here.")
            )
        if error := response.value.get("error"):
            raise Upstream(_("The browser could not show the page: %(reason)s", reason=error["message"]))
        return dict(response.value["result"])

    def _read(self) -> None:
        buffer = bytearray()
        while block := self._browser.stdout.read1(1 << 20):
            buffer += block
            if b"\0" not in block:
                continue
            *messages, buffer = buffer.split(b"\0")
            for message in map(json.loads, messages):  # orjson would refuse half a surrogate pair in a page
                if "id" in message:
                    self._pending.pop(message["id"]).set(message)
                else:
                    self.greenlets.spawn(self._dispatch, message["method"], message["params"])

    def _dispatch(self, name: str, params: dict[str, Any]) -> None:
        with contextlib.suppress(Unavailable, Upstream):  # the page or the browser went away meanwhile
            self._listener(self, name, params)


@contextlib.contextmanager
def open_tab(listener: Listener) -> Iterator[Tab]:
    process.scratch_folder().mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=process.scratch_folder(), ignore_cleanup_errors=True) as profile,
        (_confined if detection.state().name else _unconfined)(Path(profile)) as browser,
    ):
        tab = Tab(browser, listener)
        try:
            tab.attach()
            yield tab
        finally:
            tab.greenlets.kill()


def _command_line(*flags: str) -> list[str]:
    return ["/bin/sh", "-c", _LAUNCH, "sh", str(chromium_path()), *FLAGS, *flags, "--user-data-dir=."]


@contextlib.contextmanager
def _confined(profile: Path) -> Iterator[Any]:
    """Chromium's own sandbox cannot start inside this one, which has no network at all."""
    browser_folders = [chromium_path().parent, chromium_path().resolve().parent]
    environment = {"TMPDIR": "."}  # Chromium makes a socket there, whose path is limited to about 100 bytes
    command = Command(_command_line("--no-sandbox"), profile, readable=browser_folders, environment=environment)
    with process.start(detection.require_backend(), command, **_PIPES) as running:
        yield running.process


@contextlib.contextmanager
def _unconfined(profile: Path) -> Iterator[Any]:
    """On a machine where Crewhall has no sandbox, Chromium relies on its own, which it cannot have as root."""
    argv = _command_line()
    if os.geteuid() == 0:
        raise Unavailable(_("There are no screenshots, because Crewhall runs as root here and has no working sandbox."))
    environment = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(profile)}
    with subprocess.Popen(argv, cwd=profile, env=environment, start_new_session=True, **_PIPES) as browser:
        try:
            yield browser
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(browser.pid, signal.SIGKILL)
