"""Calling a model until it answers: retries, fallback models, spending, and streaming the reply to the chat."""

import dataclasses
import random
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import gevent

from jobs.engine.delta_publisher import DeltaPublisher
from jobs.engine.run import Journal, Run
from jobs.providers import client
from jobs.providers.base import ModelError, Reply, Request, ToolSpec, Turn
from webapp.core import providers, usage
from webapp.core.agents.profile import Teammate
from webapp.core.chats import events
from webapp.core.chats.channels import ChannelKind
from webapp.core.chats.event_types import (
    Data,
    Event,
    EventKind,
    Kind,
    ModelRequest,
    ModelResponse,
    Payload,
    RequestedCall,
    TokenCounts,
)
from webapp.core.providers import MOCK, Endpoint
from webapp.infra.errors import Problem, Upstream
from webapp.infra.text.i18n import _

ATTEMPTS = 4
MAX_RETRY_AFTER = 60  # seconds; a provider that asks for more has failed


class Model(NamedTuple):
    endpoint: Endpoint
    name: str


class RequestBuilder(Protocol):
    def request(self, model: Model, tools: list[ToolSpec]) -> Request: ...

    def shrink(self) -> bool:
        """Makes the next request smaller, and says whether another attempt is worth it."""


class _Log(Protocol):
    def __call__(self, kind: EventKind[Data], text: str, data: Data) -> Event[Data]: ...


def next_reply(run: Run, conversation: RequestBuilder, tools: list[ToolSpec]) -> Event[ModelResponse]:
    """The agent's next reply, as the event that records it."""
    attempts = _Attempts(run.journal, run.agent, run.log)

    def attempt(model: Model) -> Reply:
        while True:
            try:
                return attempts.make(model, conversation.request(model, tools))
            except ModelError as error:
                if not (error.overflow and conversation.shrink()):
                    raise

    reply = _with_fallbacks(run.agent, attempt, attempts.note)
    recorded = Kind.LLM_RESPONSE.filter(run.journal.events)[-1]
    if reply.truncated and not reply.calls:
        if not reply.text.strip():
            raise Upstream(_("The model reached its output limit before it answered. Raise the agent's max_tokens."))
        run.log(Kind.PROGRESS, _("The answer stopped at the model's output limit. Ask the agent to go on."), Payload())
    return recorded


def internal_call(journal: Journal, request: Request, purpose: str, agent: Teammate | None = None) -> Reply:
    """A call whose reply is not for the chat. Without an agent, it goes to the default provider."""

    def log(kind: EventKind[Data], text: str, data: Data) -> Event[Data]:
        data["purpose"] = purpose
        return journal.add(events.draft(journal.task.id, kind, text, data, agent))

    attempts = _Attempts(journal, agent, log)
    return _with_fallbacks(
        agent, lambda model: attempts.make(model, dataclasses.replace(request, model=model.name)), attempts.note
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
            registry = providers.Registry()
            chosen = registry.effective_model(provider, name)
            return _with_retries(Model(registry.endpoint(chosen.provider), chosen.model), attempt, note)
        except Problem as problem:
            # A budget binds every model, and a request that one provider blocked must not be taken to another.
            if problem.status != ModelError.status or (isinstance(problem, ModelError) and problem.blocked):
                raise
            errors.append(problem)
    raise errors[0]


def _with_retries(model: Model, attempt: Callable[[Model], Reply], note: Callable[[str], object]) -> Reply:
    for failures in range(ATTEMPTS - 1):
        try:
            return attempt(model)
        except ModelError as error:
            pause = max(error.retry_after or 0, 0.5 * 2**failures * random.uniform(0.8, 1.2))
            if not error.retry or pause > MAX_RETRY_AFTER:
                raise
            note(_("“%(name)s” did not answer properly. Trying again.", name=model.endpoint.name))
            time.sleep(pause)
    return attempt(model)


class _Attempts:
    """The attempts at one reply, each of which is logged."""

    def __init__(self, journal: Journal, agent: Teammate | None, log: _Log) -> None:
        self.journal, self.agent_id, self.log, self.attempts = journal, agent.id if agent else None, log, 0

    def note(self, text: str) -> None:
        self.log(Kind.PROGRESS, text, Payload())
        self.journal.commit()

    def make(self, model: Model, request: Request) -> Reply:
        journal, task, provider = self.journal, self.journal.task, model.endpoint.name
        earlier = [event.data["usage"] for event in Kind.LLM_RESPONSE.filter(journal.events)]
        usage.check(task.project_id, self.agent_id, sum(used["input"] + used["output"] for used in earlier))
        self.attempts += 1
        self.log(Kind.LLM_REQUEST, "", ModelRequest(provider=provider, model=model.name, attempt=self.attempts))
        journal.commit()
        started = time.monotonic()
        with DeltaPublisher(task.channel_id, journal.events[-1]) as publisher:
            try:
                reply = client.complete(model.endpoint, request, publisher.add)
            except BaseException:
                # The provider bills an answer that was cut or stopped. A Stop must not wait for this.
                if publisher.text:
                    estimate = dataclasses.astuple(client.estimate_usage(request, len(publisher.text)))
                    gevent.spawn(self._bill, model, estimate)
                raise
        billed = (reply.usage.input, reply.usage.output, reply.usage.cached, reply.usage.written)
        used: TokenCounts = {"input": reply.usage.input, "output": reply.usage.output, "cached": reply.usage.cached}
        calls: list[RequestedCall] = [
            {"ref": f"{len(earlier)}.{index}", "call_id": call.id, "name": call.name, "arguments": call.arguments}
            for index, call in enumerate(reply.calls)
        ]
        response: ModelResponse = {
            "provider": provider,
            "model": model.name,
            "calls": calls,
            "usage": used,
            "ms": round((time.monotonic() - started) * 1000),
            "demo": model.endpoint.kind == MOCK,
        }
        if reply.reasoning:
            response["reasoning"] = reply.reasoning
        if reply.private:
            response["private"] = reply.private
        self.log(Kind.LLM_RESPONSE, reply.text, response)
        journal.on_commit(lambda: self._bill(model, billed))
        return reply

    def _bill(self, model: Model, tokens: tuple[int, ...]) -> None:
        task = self.journal.task
        chat_id = task.channel_id if task.channel_kind == ChannelKind.PERSONAL else None
        call = (task.project_id, self.agent_id, task.id, model.endpoint.name, model.name)
        usage.record(*call, *tokens, personal_chat_id=chat_id)
