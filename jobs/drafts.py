"""Has the default model write an AGENT.md for a sentence."""

import re

from jobs.engine.model_calls import complete_once
from jobs.registry import job
from jobs.tools.base import TOOLS
from webapp.core.agents import parse, paths, rewriting
from webapp.core.agents.section import put
from webapp.core.authoring import form
from webapp.core.notify import channels
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

INSTRUCTIONS = """\
The user describes an AI agent that they want. Do not do the task yourself. Answer with the agent's AGENT.md file, \
and nothing else. This is its form:

---
name: short-english-name
title: "Two or three words"
description: "One sentence about what it does"
tools: [fetch_webpage, notify]
schedules:
  - id: morning
    name: "Two or three words"
    cron: "0 8 * * MON-FRI"
    zone: "{zone}"
    message: "What to do now"
---

The agent's instructions: its role, then numbered steps.

Rules:
- Write the title, description, instructions, and a schedule's name and message in the user's language.
- Leave `schedules` out unless the user asks for something to happen at certain times. A cron has five fields. \
The user's time zone is {zone}.
- In the instructions, give the full https:// address of each site that the agent must read.
- To send something to people or to a chat, the agent uses the tool notify. {channels}
- Do not name a provider or a model.
- List only the tools that the task needs, from these:
{tools}
"""

_FENCE = re.compile(r"^(`{3,}|~{3,})", re.MULTILINE)
_OPENING = re.compile(r"^---[^\S\n]*\n(?=\s*[\w#])", re.MULTILINE)


@job("agents.draft")
def draft(project_id: str, wish: str, name: str | None, zone: str) -> str:
    """A draft that cannot be read goes back to the model once, with the reason."""
    brief = _brief(project_id, zone)
    try:
        return _checked(project_id, complete_once(project_id, brief, wish), name)
    except Invalid as problem:
        brief += f"\nYour last answer could not be used. Avoid this fault: {problem.message}"
    try:
        return _checked(project_id, complete_once(project_id, brief, wish), name)
    except Invalid as problem:
        raise Invalid(
            _("The model's draft could not be used. Try again, perhaps in other words. %(why)s", why=problem.message)
        ) from None


def _brief(project_id: str, zone: str) -> str:
    tools = "\n".join(f"  {name}: {tool.description.splitlines()[0]}" for name, tool in TOOLS.items())
    listed = ", ".join(f"“{each.name}” ({each.description or each.type})" for each in channels.summaries(project_id))
    choice = f"Name the fitting channel in the instructions: {listed}." if listed else "Do not name a channel."
    return INSTRUCTIONS.format(zone=zone, channels=choice, tools=tools)


def _checked(project_id: str, answer: str, name: str | None) -> str:
    content = _extract_file(answer).encode()
    chosen = name or form.free_name(project_id, form.declared_name(content))
    content = rewriting.rewrite(content, lambda settings: put(settings, ("name",), chosen))
    if faults := parse.parse_folder(chosen, {paths.MAIN: content}).faults:
        raise Invalid(faults[0])
    return content.decode()


def _extract_file(answer: str) -> str:
    """Without the remarks and the code fence that models put around it."""
    if not (opening := _OPENING.search(answer)):
        raise Invalid(_("The answer had no settings between two lines of ---."))
    text = answer[opening.start() :]
    if (fence := _FENCE.search(answer, 0, opening.start())) and (end := text.rfind(f"\n{fence[1]}")) > 0:
        text = text[:end]
    return text.rstrip() + "\n"
