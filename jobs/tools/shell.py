import dataclasses
from typing import Annotated

from pydantic import Field

from jobs.sandbox import detection, programs
from jobs.sandbox.process import MAX_OUTPUT, Outcome
from jobs.tools import commands
from jobs.tools.base import Context, Result, Tool, tool
from webapp.core import files
from webapp.core.files.scopes import Scope
from webapp.core.tools import whitelist
from webapp.core.tools.whitelist import Category, Refused
from webapp.infra.db.columns import storable
from webapp.infra.errors import Invalid, Unavailable
from webapp.infra.process import threads
from webapp.infra.process.config import settings
from webapp.infra.text.i18n import _

MAX_COMMAND_BYTES = 100_000
MAX_FILES_SHOWN = 50


def _offer_if_sandboxed(shell: Tool, context: Context) -> Tool | str:
    try:
        detection.require_backend()
    except Unavailable as problem:
        return problem.message
    return dataclasses.replace(shell, description=f"{shell.description} It has {settings().shell_timeout:g} seconds.")


@tool(label=_("Run commands and scripts"), adapt=_offer_if_sandboxed)
def shell(
    context: Context,
    command: Annotated[str | None, Field(description="A command line for bash")] = None,
    executable: Annotated[str | None, Field(description="Or one program, run without a shell")] = None,
    arguments: list[str] | None = None,
) -> Result:
    """Run a command in your working folder, in a sandbox. Files there and installed packages are kept for later
    commands; $TMPDIR and background processes are not."""
    if bool(command) == bool(executable):
        raise Invalid("Give either command, or executable with arguments.")
    argv = ["bash", "-c", command] if command else [str(executable), *(arguments or [])]
    if storable(joined := " ".join(argv)) != joined or len(joined.encode()) > MAX_COMMAND_BYTES:
        raise Invalid(f"A command is text of at most {MAX_COMMAND_BYTES:,} bytes. Put long text in a file first.")
    allowed = whitelist.entries(context.project_id, Category.SHELL)
    if command:
        programs.require_allowed_line(command, allowed)
    elif "=" in argv[0]:
        raise Invalid("executable is the name of a program. Use command to set a variable.")
    else:
        programs.require_allowed(argv[:1], allowed)
    before = _snapshot(context.scope)
    outcome = commands.run(context, argv, settings().shell_timeout)
    changed = sorted(entry.path for entry in _snapshot(context.scope) - before)
    return Result(
        _format_outcome(outcome),
        failed=bool(outcome.code or outcome.exceeded_limit),
        files=changed[:MAX_FILES_SHOWN],
        refusals=[problem for problem in outcome.refusals if isinstance(problem, Refused)],
    )


def _snapshot(scope: Scope) -> set[files.Entry]:
    return threads.run(lambda: set(files.walk(scope, skip=files.DEPENDENCY_FOLDERS)))


def _format_outcome(outcome: Outcome) -> str:
    """Errors come first, so that they survive the truncation of a long output."""
    config = settings()
    limits = {
        "time": f"{config.shell_timeout:g} seconds",
        "memory": f"{config.shell_memory_mb} MB of memory",
        "processes": f"{config.shell_processes} processes",
        "output": f"{MAX_OUTPUT // files.MB} MB of output",
        "disk": f"{config.max_workspace_mb} MB of files",
    }
    notes = [f"[Network: {problem.message}]" for problem in outcome.refusals]
    if outcome.exceeded_limit:
        notes.insert(0, f"[The command was stopped at its limit of {limits[outcome.exceeded_limit]}.]")
    elif outcome.code:
        notes.insert(0, f"[Exit code {outcome.code}]")
    return "\n".join([*notes, outcome.output]).rstrip("\n") or "The command succeeded, and printed nothing."
