"""Picking the agent that answers in a group chat."""

import contextlib
import dataclasses
import re

import orjson
from sqlalchemy import bindparam, update

from jobs.engine import model_calls, teamwork
from jobs.engine.run import Journal
from jobs.providers.base import Reply, Request, ToolSpec, Turn
from webapp.core.agents import roster
from webapp.core.agents.profile import Profile, Teammate
from webapp.core.agents.roster import AgentSummary
from webapp.core.chats import events, history, mentions
from webapp.core.chats.event_types import Kind, Route
from webapp.core.chats.tasks import BY_ID, Task
from webapp.infra.db.query import Query
from webapp.infra.errors import NotFound
from webapp.infra.text.i18n import _

TOOL = "choose_agent"
INSTRUCTIONS = (
    "You coordinate a group chat. Do not answer the last message: call choose_agent with the one agent best suited "
    "to answer it. A follow-up goes to the agent that it follows up on. The agents:\n"
)
_ASSIGN = Query(lambda: update(Task).where(BY_ID).values(assignee_id=bindparam("assignee")))


def assignee(journal: Journal) -> Teammate:
    """The agent that answers, with the settings that the sender chose for this task."""
    task, changes = journal.task, Kind.QUESTION.filter(journal.events[:1])[0].data.get("profile")
    if changes and task.channel.scope.is_trial and not task.agent_id:
        return Teammate.unsaved(dataclasses.replace(Profile("draft"), **changes))
    agent = _stored_assignee(journal)
    return dataclasses.replace(agent, profile=dataclasses.replace(agent.profile, **changes)) if changes else agent


def _stored_assignee(journal: Journal) -> Teammate:
    task = journal.task
    if task.assignee_id:
        return roster.get_teammate(task.project_id, task.assignee_id)
    picked, by, reason = _pick(journal)
    agent = roster.get_teammate(task.project_id, picked.id)
    journal.add(events.draft(task.id, Kind.ROUTE, reason, Route(by=by), agent))
    journal.on_commit(lambda: _ASSIGN.run(task_id=task.id, assignee=agent.id))
    return agent


def _pick(journal: Journal) -> tuple[AgentSummary, str, str]:
    if not (team := journal.team):
        raise NotFound(_("This project has no agent yet. Create one on the Agents page."))
    if mentioned := mentions.find_first(team, journal.task.content):
        return mentioned, "mention", _("The message names this agent.")
    if len(team) == 1:
        return team[0], "alone", _("This is the project's only agent.")
    reply = model_calls.internal_call(journal, _request(journal, team), "routing")
    words, reason = _choice(reply)
    if chosen := _first_named(team, words):
        return chosen, "coordinator", reason[:300]
    return team[0], "default", _("The coordinator named nobody, so the project's first agent answers.")


def _first_named(team: list[AgentSummary], words: list[str]) -> AgentSummary | None:
    by_name = {agent.name.casefold(): agent for agent in team} | {agent.name: agent for agent in team}
    return next(filter(None, (by_name.get(word) or by_name.get(word.casefold()) for word in words)), None)


def _request(journal: Journal, team: list[AgentSummary]) -> Request:
    task = journal.task
    earlier = history.latest_messages(task.channel_id, task.first_event_id, 6)
    lines = [orjson.dumps({"from": event.author, "said": event.text[:500]}).decode() for event in earlier]
    recent = "Earlier messages:\n" + "\n".join(lines) + "\n\nThe last message:\n" if lines else ""
    choice = {
        "agent": {"type": "string", "enum": [agent.name for agent in team]},
        "reason": {"type": "string", "description": "One short sentence, in the language of the message."},
    }
    tool = ToolSpec(TOOL, "Pick who answers.", {"type": "object", "properties": choice, "required": [*choice]})
    turn = Turn("user", recent + task.content[:4000])
    return Request("", INSTRUCTIONS + teamwork.introduce(team), [turn], [tool], force_tool=TOOL)


def _choice(reply: Reply) -> tuple[list[str], str]:
    """Words that may name the agent, and the reason. Models often ignore the tool and answer in plain text."""
    for call in reply.calls:
        with contextlib.suppress(orjson.JSONDecodeError, KeyError, TypeError):
            arguments = orjson.loads(call.arguments)
            return [str(arguments["agent"]).lstrip("@")], str(arguments.get("reason", ""))
    return re.findall(r"[\w-]+", reply.text, re.ASCII), reply.text.strip()
