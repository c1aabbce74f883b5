"""Calling a model until it answers: retries, fallback models, spending, and the words on their way to the chat."""

import dataclasses
import random
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import gevent

from jobs.engine.delta_publisher import DeltaPublisher
from jobs.engine.run import Journal, Run
from jobs.providers import client
from jobs.providers.base import ModelError, Reply, Request, ToolSpec, Turn
from webapp.core import providers, usage
from webapp.core.agents.profile import Teammate
from webapp.core.chats import events
from webapp.core.chats.events import Event, Kind
from webapp.core.providers import MOCK, Endpoint
from webapp.infra.errors import Problem, Upstream
from webapp.infra.text.i18n import _

if TYPE_CHECKING:
    from jobs.engine.context import Conversation

ATTEMPTS = 4
LONGEST_WAIT = 30  # seconds; a provider that asks for more has failed


class Model(NamedTuple):
    endpoint: Endpoint
    name: str


def next_reply(run: Run, conversation: "Conversation", tools: list[ToolSpec]) -> Event:
    """The agent's next reply, as the event that records it."""
    calls = _Attempts(run.journal, run.agent, run.log)

    def attempt(model: Model) -> Reply:
        while True:
            try:
                return calls.make(model, conversation.request(model, tools))
            except ModelError as error:
                if not (error.overflow and conversation.shrink()):
                    raise

    reply = _with_fallbacks(run.agent, attempt, calls.note)
    recorded = run.journal.events[-1]
    if reply.truncated and not reply.calls:
        if not reply.text.strip():
            raise Upstream(_("The model reached its output limit before it answered. Raise the agent's max_tokens."))
        run.log(Kind.PROGRESS, _("The answer stopped at the model's output limit. Ask the agent to go on."))
    return recorded


def internal_call(journal: Journal, request: Request, purpose: str, agent: Teammate | None = None) -> Reply:
    """A call whose words are not for the chat. Without an agent, it goes to the default provider."""

    def log(kind: Kind, text: str = "", /, **data: Any) -> Event:
        return journal.add(events.draft(journal.task.id, kind, text, agent, purpose=purpose, **data))

    calls = _Attempts(journal, agent, log)
    return _with_fallbacks(
        agent, lambda model: calls.make(model, dataclasses.replace(request, model=model.name)), calls.note
    )


def complete_once(project_id: str, system: str, text: str) -> str:
    """One answer from the default provider, outside any task."""

    def attempt(model: Model) -> Reply:
        usage.check(project_id, None, 0)
        reply = client.complete(model.endpoint, Request(model.name, system, [Turn("user", text)]), lambda _words: None)
        usage.record(project_id, None, None, model.endpoint.name, model.name, *dataclasses.astuple(reply.usage))
        return reply

    return _with_fallbacks(None, attempt, lambda _note: None).text


def _choices(agent: Teammate | None) -> Iterator[tuple[str | None, str | None]]:
    yield (agent.profile.provider, agent.profile.model) if agent else (None, None)
    yield from ((other["provider"], other["model"]) for other in (agent.profile.fallbacks if agent else ()))


def _with_fallbacks(agent: Teammate | None, attempt: Callable[[Model], Reply], note: Callable[[str], object]) -> Reply:
    """If every model fails, the first one's error is the one that matters."""
    errors: list[Problem] = []
    for provider, name in _choices(agent):
        if errors:
            note(_("%(reason)s Trying a fallback model.", reason=errors[-1].message))
        try:
            endpoint = providers.endpoint(provider)
            return _with_retries(Model(endpoint, name or endpoint.default_model), attempt, note)
        except Problem as problem:
            if problem.status != ModelError.status:  # such as a budget, which binds every model
                raise
            errors.append(problem)
    raise errors[0]


def _with_retries(model: Model, attempt: Callable[[Model], Reply], note: Callable[[str], object]) -> Reply:
    for failures in range(ATTEMPTS - 1):
        try:
            return attempt(model)
        except ModelError as error:
            pause = max(error.retry_after or 0, 0.5 * 2**failures * random.uniform(0.8, 1.2))
            if not error.retry or pause > LONGEST_WAIT:
                raise
            note(_("“%(name)s” did not answer properly. Trying again.", name=model.endpoint.name))
            time.sleep(pause)
    return attempt(model)


class _Attempts:
    """The attempts at one reply, each on record."""

    def __init__(self, journal: Journal, agent: Teammate | None, log: Callable[..., Event]) -> None:
        self.journal, self.agent_id, self.log, self.attempts = journal, agent.id if agent else None, log, 0

    def note(self, text: str) -> None:
        self.log(Kind.PROGRESS, text)
        self.journal.commit()

    def make(self, model: Model, request: Request) -> Reply:
        journal, task, provider = self.journal, self.journal.task, model.endpoint.name
        earlier = [event.data["usage"] for event in journal.of_kind(Kind.LLM_RESPONSE)]
        usage.check(task.project_id, self.agent_id, sum(used["input"] + used["output"] for used in earlier))
        self.attempts += 1
        self.log(Kind.LLM_REQUEST, provider=provider, model=model.name, attempt=self.attempts)
        journal.commit()
        started = time.monotonic()
        with DeltaPublisher(task.channel_id, journal.events[-1]) as speaker:
            try:
                reply = client.complete(model.endpoint, request, speaker.say)
            except BaseException:
                if speaker.text:  # the provider bills an answer that was cut or stopped; a Stop must not wait for this
                    guess = dataclasses.astuple(client.estimate(request, len(speaker.text)))
                    gevent.spawn(usage.record, task.project_id, self.agent_id, task.id, provider, model.name, *guess)
                raise
        used = {"input": reply.usage.input, "output": reply.usage.output, "cached": reply.usage.cached}
        calls = [
            {"ref": f"{len(earlier)}.{index}", "call_id": call.id, "name": call.name, "arguments": call.arguments}
            for index, call in enumerate(reply.calls)
        ]
        more = {name: value for name in ("reasoning", "private") if (value := getattr(reply, name))}
        more |= {"ms": round((time.monotonic() - started) * 1000), "demo": model.endpoint.kind == MOCK}
        self.log(Kind.LLM_RESPONSE, reply.text, provider=provider, model=model.name, calls=calls, usage=used, **more)
        journal.also(lambda: usage.record(task.project_id, self.agent_id, task.id, provider, model.name, **used))
        return reply
