"""What the model is shown: a summary of the oldest turns, the channel's ended tasks, and then the task's own events."""

import contextlib
import mimetypes

from jobs.engine import planning, prompt, summaries, turns
from jobs.engine.model_calls import Model
from jobs.engine.run import Run
from jobs.providers import stream
from jobs.providers.base import Call, Image, Request, ToolSpec, Turn
from jobs.providers.wires import parse_arguments
from webapp.core import files
from webapp.core.chats import history
from webapp.core.chats.event_types import Kind
from webapp.infra.errors import Problem

BYTES_PER_TOKEN = 3  # a safe guess: English takes about four, and a Chinese character is three bytes
PROMPT_SHARE = 0.8  # of the window; the answer gets the rest
MAX_SHRINKS = 4
SHORTEST_RESULT = 500
SHORTEST_ARGUMENT = 200
CUT = "\n[Cut here, to fit the model's window.]"
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
MAX_IMAGE_BYTES = 5 * 2**20


def size(shown: list[Turn]) -> int:
    text = "".join([turn.text for turn in shown] + [call.arguments for turn in shown for call in turn.calls])
    return len(text.encode()) + 40 * len(shown)


class Conversation:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.system = prompt.system(run)
        self.summary, self.exchanges = history.of_channel(run.task.channel_id, run.agent.id)
        self._ceiling, self._last_size, self._shrinks = float("inf"), 0, 0

    def request(self, model: Model, tools: list[ToolSpec]) -> Request:
        """A request that should fit the model's window."""
        run, profile, provider = self.run, self.run.agent.profile, model.endpoint.name
        system = f"{self.system}\n\n{prompt.PLANNING}" if planning.is_planning(run) else self.system
        fixed = len(system.encode()) + sum(len(tool.description) + 400 for tool in tools)
        room = min(model.endpoint.window(model.name) * PROMPT_SHARE * BYTES_PER_TOKEN - fixed, self._ceiling)
        question = run.journal.events[:1] if run.thread else []  # a teammate's thread begins after it
        own = list(turns.of(question + run.events, run.agent.id, provider))
        past = self._past(provider, room - size(own), room)
        _shorten(own, room - size(past))
        if model.endpoint.sees_images(model.name):
            self._add_images(own)
        self._last_size = size(past + own)
        return Request(
            model.name, system, past + own, tools, temperature=profile.temperature, max_tokens=profile.max_tokens
        )

    def shrink(self) -> bool:
        """The provider found the last request too long. Says whether another try is worth it."""
        self._ceiling, self._shrinks = self._last_size * 0.6, self._shrinks + 1
        return self._shrinks <= MAX_SHRINKS

    def _past(self, provider: str, room: float, window: float) -> list[Turn]:
        """When the history outgrows its room, half of it is summarized, so that the prompt's prefix stays cached."""
        max_turns = self.run.agent.profile.max_history_turns
        past = [list(turns.of(exchange, self.run.agent.id, provider)) for exchange in self.exchanges]
        if past and (len(past) > max_turns or sum(map(size, past)) > room):
            kept, room = 0, room / 2
            while kept < min(max_turns // 2, len(past) - 1) and (room := room - size(past[-kept - 1])) > 0:
                kept += 1
            cut = len(past) - kept
            self.summary = summaries.extend(self.run, self.summary, self.exchanges[:cut], window)
            self.exchanges, past = self.exchanges[cut:], past[cut:]
        opening = (
            [Turn("user", f"[A summary of this chat's earlier messages]\n{self.summary.text}")] if self.summary else []
        )
        return opening + [turn for exchange in past for turn in exchange]

    def _add_images(self, own: list[Turn]) -> None:
        """The request's attachments, and the last picture that a tool took."""
        own[0].images = self._images(Kind.QUESTION.filter(self.run.journal.events)[0].data.get("attachments", []))
        last = next(reversed(Kind.TOOL_RESPONSE.filter(self.run.events)), None)
        path = last and own[-1].role == "tool" and last.data.get("extra", {}).get("image")
        if path and (taken := self._images([path])):
            own.append(Turn("user", f"[The picture {path}]", images=taken))

    def _images(self, paths: list[str]) -> list[Image]:
        images = []
        for path in paths:
            if (media_type := mimetypes.guess_type(path)[0]) and media_type in IMAGE_TYPES:
                with contextlib.suppress(Problem):  # too large, or gone: the model still has its path
                    images.append(Image(media_type, files.read(self.run.scope, path, MAX_IMAGE_BYTES)))
        return images


def _shorten(own: list[Turn], room: float) -> None:
    """Cut the long arguments and results of this task's calls, the oldest first, until the turns fit."""
    excess = size(own) - room
    for turn in own:
        if excess <= 0:
            return
        before = size([turn])
        if turn.role == "tool":
            turn.text = _cut(turn.text, max(SHORTEST_RESULT, int(len(turn.text) * (1 - excess / before))))
        turn.calls = list(map(_with_short_arguments, turn.calls))
        excess -= before - size([turn])


def _with_short_arguments(call: Call) -> Call:
    if len(call.arguments) <= SHORTEST_ARGUMENT:
        return call
    arguments = parse_arguments(call)
    short = {name: _cut(value, SHORTEST_ARGUMENT) for name, value in arguments.items() if isinstance(value, str)}
    return Call(call.id, call.name, stream.dump_json(arguments | short).decode())


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + CUT
