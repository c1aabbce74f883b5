"""The agent loop: think, act, and again, until there is an answer."""

import contextlib
from collections.abc import Iterator

import gevent

from jobs.engine import coordinator, hooks, limits, model_calls, planning, steps, tool_calls, toolbox
from jobs.engine.context import Conversation
from jobs.engine.run import Journal, Run
from webapp.core.chats import events
from webapp.core.chats.event_types import Answer, ErrorReport, Event, Kind, ModelResponse
from webapp.core.chats.events import ClaimLost
from webapp.core.chats.tasks import Status
from webapp.infra.errors import Problem
from webapp.infra.text.i18n import _


def perform(journal: Journal) -> None:
    """Take a claimed task to its end, or to the point where it waits."""
    try:
        run = Run(journal, coordinator.assignee(journal), work)
        with _with_hooks(run), _time_limit(run):
            answer = work(run)
    except Problem as problem:
        fail(journal, problem.message)
    else:
        planning.close(journal)
        run.log(Kind.ANSWER, answer, Answer(demo=Kind.LLM_RESPONSE.filter(journal.events)[-1].data["demo"]))
        journal.end(Status.COMPLETED, answer)


def work(run: Run) -> str:
    """One agent's turn. After a crash or an approval it starts again here, and skips what its events show done."""
    conversation = Conversation(run)
    reply = _unhandled_reply(run)
    while True:
        if reply and (answer := _act_on(run, reply, conversation)) is not None:
            return answer
        steps.dispatch(run)
        limits.check_steps(run)
        run.journal.pause_if_draining()
        try:
            reply = model_calls.next_reply(run, conversation, toolbox.offered(run, conversation))
        except Problem:
            if answer := steps.standing_answer(run):  # a reminder must not cost the answer that was given
                return answer
            raise


def _act_on(run: Run, reply: Event[ModelResponse], conversation: Conversation) -> str | None:
    """Do what the model asked for. Returns the answer if the turn is over."""
    results = tool_calls.execute_all(run, reply, conversation)
    if final := next((result for result in results if result.data.get("ends_turn")), None):
        return final.text
    proposed = planning.propose(run, reply, results)
    standing = steps.standing_answer(run)
    if standing and results and not (planning.open_steps(run.journal) and limits.has_steps_left(run)):
        return standing
    if proposed or results:
        return None  # the model has not seen the results of this reply yet
    if not steps.may_end(run):
        return None
    return standing or (reply.text if reply.text.strip() else _("The model ended its turn without a reply."))


def _unhandled_reply(run: Run) -> Event[ModelResponse] | None:
    """The model's last reply, unless it has been told something since."""
    for event in reversed(run.events):
        if Kind.LLM_RESPONSE.matches(event) and "purpose" not in event.data:
            return event
        if planning.is_model_input(event):
            break
    return None


def fail(journal: Journal, reason: str) -> None:
    planning.close(journal)
    journal.add(events.draft(journal.task.id, Kind.ERROR, reason, ErrorReport(recoverable=False)))
    journal.end(Status.FAILED, reason)


@contextlib.contextmanager
def _with_hooks(run: Run) -> Iterator[None]:
    try:
        hooks.of(run).before_start(run)
        yield
    except Problem:
        hooks.of(run).before_end(run)
        raise
    except ClaimLost:
        gevent.spawn(hooks.of(run).after_stop, run)  # this greenlet is being killed
        raise
    hooks.of(run).before_end(run)


@contextlib.contextmanager
def _time_limit(run: Run) -> Iterator[None]:
    # A Timeout is no Exception, so no tool can take it for a failure of its own.
    with gevent.Timeout(limits.seconds_left(run), False):
        yield
        return
    raise limits.out_of_time(run)
