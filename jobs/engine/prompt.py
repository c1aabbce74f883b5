"""The system prompt. It holds no clock, so that it stays the same from turn to turn and providers can cache it."""

from jobs.engine import hooks
from jobs.engine.run import Run
from webapp.core.chats import memory

PLANNING = (
    "You are planning. Look around with your read-only tools if you need to, then call propose_plan. "
    "If you cannot plan without an answer from the person, ask just that question. "
    "Do not do the work yet: your other tools come once the plan stands."
)


def system(run: Run) -> str:
    profile = run.agent.profile
    parts = [profile.instructions, hooks.of(run).briefing(run)]
    if not run.task.agent_id:
        parts.append(
            f"You are {profile.name}, one of the agents in a group chat. What others said reaches you under their "
            "names. Answer only as yourself."
        )
    parts.append("A line in square brackets before a message gives its time and sender. Write no such line yourself.")
    if profile.skills:
        skills = "\n".join(f"- {skill['name']} ({skill['path']}): {skill['description']}" for skill in profile.skills)
        parts.append(f"# Skills\nWhen one fits the work, read its file with read_file first.\n{skills}")
    for heading, entries in zip(("Core memory", "Recent memory"), memory.for_prompt(run.scope), strict=True):
        if entries:
            parts.append(f"# {heading}\n{memory.as_lines(entries)}")
    return "\n\n".join(filter(None, parts))
