"""The text of an answer while it streams. Deltas travel through Redis alone, and the log gets the whole text."""

from typing import NamedTuple

from webapp.core.chats import channels, events
from webapp.core.chats.event_types import Event, Kind
from webapp.infra.redis import bus

KEEP_SECONDS = 3600


class Delta(NamedTuple):
    """`text` extends the answer, or with `reset`, replaces it. `whole` is the answer so far."""

    call: Event  # the llm_request
    text: str
    reset: bool
    whole: str


def _key(channel_id: str, call_id: int) -> str:
    return f"{bus.PREFIX}words:{channel_id}:{call_id}"


def send(channel_id: str, call_id: int, whole: str, offset: int) -> None:
    """Publish `whole[offset:]`, and keep the text so far for a page that loads later."""
    key, fresh = _key(channel_id, call_id), whole[offset:]
    # Each piece carries its offset, so that a reader can tell if Redis has lost the ones before it.
    keep = [("RPUSH", key, f"{offset} {fresh}"), *([] if offset else [("EXPIRE", key, KEEP_SECONDS)])]
    bus.send(*keep, bus.publish_command(events.topic(channel_id), {"call": call_id, "offset": offset, "text": fresh}))


def forget(channel_id: str, call_id: int) -> None:
    bus.send(("DEL", _key(channel_id, call_id)))


def so_far(channel_id: str, call_id: int) -> str:
    whole = ""
    with bus.best_effort():
        for piece in bus.client().lrange(_key(channel_id, call_id), 0, -1):
            offset, _space, text = piece.decode().partition(" ")
            if int(offset) != len(whole):
                break
            whole += text
    return whole


def open_call(channel_id: str, through: int = events.LATEST) -> Event | None:
    """The model call that was streaming at this point of the log."""
    channel = channels.find(channel_id)
    newest = channel and channel.task_id and events.newest_of_task(channel.task_id, through)
    return newest if newest and Kind.LLM_REQUEST.matches(newest) and _is_for_chat(newest) else None


def _is_for_chat(event: Event) -> bool:
    return "purpose" not in event.data


class Reader:
    """Gives one stream all of the text once and in order, whatever Redis drops and wherever the stream joins."""

    def __init__(self, channel_id: str, after: int) -> None:
        self.channel_id, self.seen = channel_id, ""
        self.call = open_call(channel_id, after)
        self.stalled: Event | None = None
        self.reset = self.call is not None  # whoever joins mid-answer may already hold a part of it

    def catch_up(self) -> list[Delta]:
        kept = so_far(self.channel_id, self.call.id) if self.call else ""
        return self._advance(kept) if len(kept) > len(self.seen) else []

    def on_published(self, call_id: int, offset: int, text: str) -> list[Delta]:
        if not self.call or call_id != self.call.id:
            return []
        if offset > len(self.seen):
            missed = [] if self.stalled is self.call else self.catch_up()
            self.stalled = None if missed else self.call  # the rest comes with the response
            return missed
        return self._advance(self.seen + text[len(self.seen) - offset :])

    def before(self, event: Event) -> list[Delta]:
        """What to send ahead of a stored event. A response brings the text that was never published."""
        if Kind.LLM_REQUEST.matches(event) and _is_for_chat(event):
            self.reset = self.call is not None or event.data["attempt"] > 1
            self.call, self.seen = event, ""
        elif Kind.LLM_RESPONSE.matches(event) and _is_for_chat(event):
            if not self.call:
                self.call, self.seen, self.reset = event, "", True
            rest = self._advance(event.text)
            self.call = None
            return rest
        elif Kind.STATUS.matches(event) and self.call and event.task_id == self.call.task_id:
            self.call = self.call if event.data["status"] == "running" else None
        return []

    def _advance(self, whole: str) -> list[Delta]:
        assert self.call
        if whole == self.seen:
            return []
        reset = self.reset or not whole.startswith(self.seen)
        delta = Delta(self.call, whole if reset else whole[len(self.seen) :], reset, whole)
        self.seen, self.reset = whole, False
        return [delta]
