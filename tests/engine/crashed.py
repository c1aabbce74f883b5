"""States that only a crash leaves behind, set up inside a running installation."""

from sqlalchemy import update

from webapp.core.accounts.access import Actor
from webapp.core.agents import roster
from webapp.core.chats import channels, events, plans, tasks
from webapp.core.chats.event_types import Kind
from webapp.core.chats.tasks import Source, Task
from webapp.core.workspaces import intake
from webapp.infra.db import store
from webapp.infra.db.columns import new_id


def _accept(project_id, agent_id, content, workspace=None):
    channel = channels.with_agent(project_id, workspace or new_id(), agent_id)
    return intake.accept(Actor.system(project_id), channel, content, source=Source.API)


def after_crashes(project_id, agent_id, contents, crashes):
    with store.transaction():
        accepted = [_accept(project_id, agent_id, content) for content in contents]
        store.execute(update(Task).where(Task.project_id == project_id).values(crashes=crashes))
    return [task._asdict() for task in accepted]


def in_mid_call(project_id, agent_id, workspace, content, name, arguments, private=None):
    """A task whose worker died after a tool began."""
    call = {"ref": "0.0", "call_id": "call_1", "name": name, "arguments": arguments}
    reply = {"provider": "scripted", "calls": [call], "usage": {"input": 1, "output": 1}, "private": private}
    with store.transaction():
        task, agent = _accept(project_id, agent_id, content, workspace), roster.get_teammate(project_id, agent_id)
        began = events.draft(task.id, Kind.TOOL_CALL, name, call | {"control": False}, agent)
        events.append(task.channel_id, [events.draft(task.id, Kind.LLM_RESPONSE, "", reply, agent), began])
    return task._asdict()


def after_correction(project_id, plan_id, values, began):
    """A task whose worker died once its call was corrected: before the tool began, or after."""
    with store.transaction():
        plan = plans.decide(Actor.system(project_id), plan_id, plans.PlanStatus.CONFIRMED, corrected=values)
        store.execute(update(Task).where(Task.id == plan.task_id).values(crashes=1))
        if began:
            call = plan.call | {"arguments": plan.corrected_arguments, "control": False}
            agent = roster.get_teammate(project_id, plan.agent_id)
            events.append(plan.channel_id, [events.draft(plan.task_id, Kind.TOOL_CALL, call["name"], call, agent)])


def outcome(project_id, task_id):
    task = tasks.reload(task_id)
    return task.result_summary and (task.status, task.result_summary)
