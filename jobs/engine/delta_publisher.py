"""Sends a model's words on as they come: the first at once, and then gathered."""

import time
from typing import Self

import gevent

from webapp.core.chats import deltas
from webapp.core.chats.events import Event

GATHER_SECONDS = 0.05


class DeltaPublisher:
    """The last words are not sent: the stored response brings them, a moment later."""

    def __init__(self, channel_id: str, call: Event) -> None:
        self.channel_id, self.call = channel_id, call
        self.text, self.sent = "", 0
        self.open = "purpose" not in call.data
        self.sending = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.open = False
        if self.sent:
            gevent.spawn_later(1, deltas.forget, self.channel_id, self.call.id)

    def say(self, text: str) -> None:
        self.text += text
        if self.open and not self.sending:
            self.sending = True
            gevent.spawn(self._send)

    def _send(self) -> None:
        while self.open and self.sent < len(self.text):
            offset, self.sent = self.sent, len(self.text)
            deltas.send(self.channel_id, self.call.id, self.text, offset)
            time.sleep(GATHER_SECONDS)
        self.sending = False
