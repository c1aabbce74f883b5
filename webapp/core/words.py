"""The words of an answer while it is written. They travel through Redis alone; the log gets the whole text."""

from typing import NamedTuple

from webapp.core import bus, channels, events
from webapp.core.events import Event, Kind

KEEP_SECONDS = 3600


class Delta(NamedTuple):
    """`text` extends the open call's words, or with `reset`, replaces them. `whole` is all of them so far."""

    call: Event  # the llm_request
    text: str
    reset: bool
    whole: str


def _key(channel_id: str, call_id: int) -> str:
    return f"{bus.PREFIX}words:{channel_id}:{call_id}"


def send(channel_id: str, call_id: int, whole: str, offset: int) -> None:
    """Announce `whole[offset:]`, and keep the text so far for a page that loads later."""
    key, fresh = _key(channel_id, call_id), whole[offset:]
    with bus.best_effort(), bus.client().pipeline(transaction=False) as pipeline:
        pipeline.append(key, fresh)
        pipeline.publish(*bus.packet(events.topic(channel_id), {"call": call_id, "offset": offset, "text": fresh}))
        kept_bytes = pipeline.execute()[0]
        if kept_bytes == len(fresh.encode()):  # a new key: the first words, or Redis lost the earlier ones
            bus.client().set(key, whole, ex=KEEP_SECONDS)


def forget(channel_id: str, call_id: int) -> None:
    with bus.best_effort():
        bus.client().delete(_key(channel_id, call_id))


def so_far(channel_id: str, call_id: int) -> str:
    with bus.best_effort():
        return (bus.client().get(_key(channel_id, call_id)) or b"").decode()
    return ""


def open_call(channel_id: str, through: int = events.LATEST) -> Event | None:
    """The model call whose words were on their way at this point of the log."""
    channel = channels.get(channel_id)
    newest = channel and channel.task_id and events.newest_of_task(channel.task_id, through)
    return newest if newest and _speaks(newest, Kind.LLM_REQUEST) else None


def _speaks(event: Event, kind: Kind) -> bool:
    return event.kind == kind and "purpose" not in event.data


class Reader:
    """Gives one stream every word once and in order, whatever Redis drops and wherever the stream joins."""

    def __init__(self, channel_id: str, after: int) -> None:
        self.channel_id, self.seen = channel_id, ""
        self.call = open_call(channel_id, after)
        self.reset = self.call is not None  # whoever joins mid-answer may already hold a part of it

    def catch_up(self) -> list[Delta]:
        kept = so_far(self.channel_id, self.call.id) if self.call else ""
        return self._advance(kept) if len(kept) > len(self.seen) else []

    def on_words(self, call_id: int, offset: int, text: str) -> list[Delta]:
        if not self.call or call_id != self.call.id:
            return []
        if offset > len(self.seen):
            return self.catch_up()
        return self._advance(self.seen + text[len(self.seen) - offset :])

    def before(self, event: Event) -> list[Delta]:
        """What to send ahead of a stored event. A response brings the words that were never announced."""
        if _speaks(event, Kind.LLM_REQUEST):
            self.reset = self.call is not None or event.data["attempt"] > 1
            self.call, self.seen = event, ""
        elif _speaks(event, Kind.LLM_RESPONSE):
            if not self.call:
                self.call, self.seen, self.reset = event, "", True
            rest = self._advance(event.text)
            self.call = None
            return rest
        elif event.kind == Kind.STATUS and self.call and event.task_id == self.call.task_id:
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
