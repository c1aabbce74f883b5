"""Headless Chromium with no network of its own, driven through a pipe in the DevTools protocol."""

import contextlib
import itertools
import json
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import gevent
import gevent.subprocess
import orjson
from gevent.event import AsyncResult
from gevent.lock import Semaphore
from gevent.pool import Group

from webapp.core.config import settings
from webapp.core.errors import Unavailable, Upstream
from webapp.core.i18n import _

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

Listener = Callable[["Tab", str, dict[str, Any]], None]


def program() -> str:
    chosen = settings().chromium
    if found := next(filter(None, map(shutil.which, [chosen] if chosen else PROGRAMS)), None):
        return found
    raise Unavailable(
        _("There are no screenshots, because Chromium is not installed. An administrator can install it on the server.")
    )


class Tab:
    """Calls go out in order. Each event reaches the listener in a greenlet of its own, so it may make calls too."""

    def __init__(self, process: Any, listener: Listener) -> None:
        self._process, self._listener = process, listener
        self._numbers, self._writing = itertools.count(1), Semaphore()
        self._waiting: dict[int, AsyncResult] = {}
        self._session: dict[str, str] = {}
        self.greenlets = Group()
        self._reader = self.greenlets.spawn(self._read)

    def attach(self) -> None:
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}

    def call(self, method: str, **params: Any) -> dict[str, Any]:
        number = next(self._numbers)
        answer = self._waiting[number] = AsyncResult()
        with self._writing, contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(orjson.dumps({"id": number, "method": method, "params": params, **self._session}))
            self._process.stdin.write(b"\0")
            self._process.stdin.flush()
        gevent.wait([answer, self._reader], count=1)
        if not answer.ready():
            raise Unavailable(
                _("There are no screenshots, because Chromium stopped. An administrator can check that it runs here.")
            )
        if error := answer.value.get("error"):
            raise Upstream(_("The browser could not show the page: %(reason)s", reason=error["message"]))
        return dict(answer.value["result"])

    def _read(self) -> None:
        unread = bytearray()
        while block := self._process.stdout.read1(1 << 20):
            unread += block
            if b"\0" not in block:
                continue
            *whole, unread = unread.split(b"\0")
            for message in map(json.loads, whole):  # orjson would refuse half a surrogate pair in a page
                if "id" in message:
                    self._waiting.pop(message["id"]).set(message)
                else:
                    self.greenlets.spawn(self._tell, message["method"], message["params"])

    def _tell(self, name: str, params: dict[str, Any]) -> None:
        with contextlib.suppress(Unavailable, Upstream):  # the page or the browser went away meanwhile
            self._listener(self, name, params)


@contextlib.contextmanager
def open_tab(listener: Listener) -> Iterator[Tab]:
    # Chromium refuses to run its own sandbox as root.
    flags = [*FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    with (
        tempfile.TemporaryDirectory(prefix="crewhall-browser-", ignore_cleanup_errors=True) as home,
        gevent.subprocess.Popen(
            ["/bin/sh", "-c", _LAUNCH, "sh", program(), *flags, f"--user-data-dir={home}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=home,
            env={"PATH": os.environ.get("PATH", os.defpath), "HOME": home, "TMPDIR": home},
            start_new_session=True,
        ) as process,
    ):
        tab = Tab(process, listener)
        try:
            tab.attach()
            yield tab
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            tab.greenlets.kill()
