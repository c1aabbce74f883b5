"""Publishes a model's reply as it streams: the first delta at once, and later ones in batches."""

import time
from typing import Self

import gevent

from webapp.core.chats import deltas
from webapp.core.chats.event_types import Event

BATCH_SECONDS = 0.05


class DeltaPublisher:
    """The last batch is not published, since the stored response brings it a moment later."""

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

    def add(self, text: str) -> None:
        self.text += text
        if self.open and not self.sending:
            self.sending = True
            gevent.spawn(self._send)

    def _send(self) -> None:
        while self.open and self.sent < len(self.text):
            offset, self.sent = self.sent, len(self.text)
            deltas.send(self.channel_id, self.call.id, self.text, offset)
            time.sleep(BATCH_SECONDS)
        self.sending = False
