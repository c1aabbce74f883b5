"""The two ways in: a command in an agent's working folder, and a program that Crewhall talks to."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from jobs.net.guard import Rules
from jobs.sandbox import choice, folders, process, view
from jobs.sandbox.kinds import Command
from jobs.sandbox.process import Outcome, Running
from jobs.slots import Slots
from jobs.tools.base import Context
from jobs.tools.locations import own_paths
from webapp.core.agents.paths import MAIN

AT_ONCE = 16  # in one worker; further commands wait

_slots = Slots(AT_ONCE, AT_ONCE // 2)


def run(context: Context, argv: Sequence[str], seconds: float, environment: Mapping[str, str] | None = None) -> Outcome:
    """Runs with what this agent may touch. The SHELL whitelist is the caller's to check."""
    kind, scope = choice.required(), context.scope
    # Every agent has an AGENT.md, and it would be in the way of commands that want an empty folder.
    own = [path for path in own_paths(context.agent) if path != MAIN or MAIN in " ".join(argv)]
    command = Command(
        argv,
        scope.folder,
        home=folders.home_of(scope),
        rules=Rules.for_agent(context.project_id, public=context.public),
        writable=[] if context.public else view.whitelisted(context.project_id),
        own_files=folders.copy_of(context.agent) if own else None,
        environment=environment or {},
    )
    with contextlib.ExitStack() as stack:
        if command.own_files:
            stack.enter_context(folders.alone_in(scope))
            inside = kind.own_files_at(command.own_files)
            stack.enter_context(folders.linked(scope, {path: f"{inside}/{path}" for path in own}))
        with _slots.taken(context.project_id):
            outcome = process.run(kind, command, seconds)
    for place, short in (
        (command.folder, "."),
        (command.own_files, "."),
        (command.home, "~"),
        (process.scratch_folder(), "$TMPDIR/.."),
    ):
        if place:  # sandlock shows real paths
            outcome.output = outcome.output.replace(str(place), short)
    return outcome


def start(command: Command, **streams: Any) -> contextlib.AbstractContextManager[Running]:
    """`with start(Command(...), stdin=PIPE, stdout=PIPE) as running:`, then use `running.process`."""
    return process.start(choice.required(), command, **streams)
