"""Runs a sandboxed command in an agent's working folder, for the tools that need one."""

import contextlib
from collections.abc import Mapping, Sequence

from jobs.net.guard import Rules
from jobs.sandbox import detection, folders, host_access, process
from jobs.sandbox.backends import Command
from jobs.sandbox.process import Outcome
from jobs.slots import Slots
from jobs.tools.base import Context
from jobs.tools.locations import agent_file_paths
from webapp.core.agents.paths import MAIN
from webapp.infra import locks

MAX_CONCURRENT = 16  # per worker; further commands wait

_slots = Slots(MAX_CONCURRENT, MAX_CONCURRENT // 2)


def run(context: Context, argv: Sequence[str], seconds: float, environment: Mapping[str, str] | None = None) -> Outcome:
    """Run a command with this agent's file and network access. The caller must check the SHELL whitelist."""
    backend, scope = detection.require_backend(), context.scope
    # Every agent has an AGENT.md, and it would be in the way of commands that want an empty folder.
    agent_paths = [path for path in agent_file_paths(context.agent) if path != MAIN or MAIN in " ".join(argv)]
    command = Command(
        argv,
        scope.folder,
        home=folders.ensure_home(scope),
        rules=Rules.for_agent(context.project_id, public=context.public),
        writable=[] if context.public else host_access.whitelisted_paths(context.project_id),
        agent_files=folders.ensure_agent_files(context.agent) if agent_paths else None,
        environment=environment or {},
    )
    with contextlib.ExitStack() as stack:
        if command.agent_files:
            # No other agent, in any worker, may have its own files linked into this folder meanwhile.
            stack.enter_context(locks.hold(scope.lock_file("links")))
            sandbox_path = backend.agent_files_path(command.agent_files)
            stack.enter_context(
                folders.temporary_links(scope, {path: f"{sandbox_path}/{path}" for path in agent_paths})
            )
        with _slots.taken(context.project_id):
            outcome = process.run(backend, command, seconds)
    for real_path, alias in (
        (command.folder, "."),
        (command.agent_files, "."),
        (command.home, "~"),
        (process.scratch_folder(), "$TMPDIR/.."),
    ):
        if real_path:  # under sandlock, the output contains the host's real paths
            outcome.output = outcome.output.replace(str(real_path), alias)
    return outcome
