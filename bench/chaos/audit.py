"""Compares the side effects that were received with what the database recorded."""

import json
from collections import Counter

from sqlalchemy import func, select

from webapp.core.chats.event_types import Kind
from webapp.core.chats.events import EventRow
from webapp.core.chats.tasks import FINAL, Task
from webapp.core.schedules.tables import Execution
from webapp.infra.db import store


def active_tasks() -> int:
    return store.scalars(select(func.count()).where(Task.status.not_in(FINAL)))[0]


def read_database() -> tuple[dict, int]:
    """Each task with a tally of its events, and the number of schedule slots that fired more than once."""
    tasks = {
        row.id: {
            "note": row.content.split()[0],
            "status": str(row.status),
            "resumed": row.crashes > 0,
            "events": Counter(),
        }
        for row in store.rows(select(Task.id, Task.content, Task.status, Task.crashes))
    }
    for event in store.rows(select(EventRow.task_id, EventRow.kind, EventRow.data)):
        tally = tasks[event.task_id]["events"]
        tally["endings"] += event.kind == Kind.STATUS and event.data["status"] in FINAL
        tally["answers"] += event.kind == Kind.ANSWER
        if event.kind == Kind.TOOL_RESPONSE:
            tally["unsure" if event.data.get("failed") else "posted"] += 1
    slots = store.scalars(select(func.count()).select_from(Execution).group_by(Execution.schedule_id, Execution.due_at))
    return tasks, sum(fired > 1 for fired in slots)


def count(hall, load) -> dict[str, int]:
    """Count lost, duplicated and stuck work.

    A POST that was in flight when its worker died may or may not have arrived, so it must be reported and not repeated.
    """
    tasks, doubled_slots = hall.inside(read_database)
    received = Counter(json.loads(post["body"]) for post in hall.model.sink_posts(""))
    made = Counter(task["note"] for task in tasks.values())
    posted = Counter(task["note"] for task in tasks.values() if task["events"]["posted"])
    seen, followed = Counter(load.endings_seen), Counter(order.task_id for order in load.followed())
    completed = [task["events"] for task in tasks.values() if task["status"] == "completed"]
    ended = Counter({task_id: 1 for task_id, task in tasks.items() if task["status"] in FINAL})
    return {
        "tasks": len(load.orders),
        "scheduled": sum(task["note"].startswith("tick") for task in tasks.values()),
        "lost": (
            sum(order.task_id not in tasks for order in load.orders)
            + (posted - received).total()
            + sum(not events["answers"] or not events["posted"] + events["unsure"] for events in completed)
            + ((followed & ended) - seen).total()
        ),
        "doubled": (
            sum(made[order.note] > 1 for order in load.orders)
            + (received - made).total()
            + sum(max(task["events"].values(), default=0) > 1 for task in tasks.values())
            + (seen - followed).total()
            + doubled_slots
        ),
        "stuck": len(tasks) - len(ended),
        "failed": len(ended) - len(completed),
        "resumed": sum(task["resumed"] for task in tasks.values()),
        "outcome_unknown": sum(task["events"]["unsure"] for task in tasks.values()),
    }
