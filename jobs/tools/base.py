"""A tool is a typed function. Its docstring and signature are what the model is told."""

import functools
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError, create_model

from webapp.core.agents.profile import Teammate
from webapp.core.chats.tasks import TaskRow
from webapp.core.files.scopes import Scope
from webapp.core.inbox import access_requests
from webapp.core.tools import secrets
from webapp.core.tools.tool_list import Group
from webapp.core.tools.whitelist import Refused
from webapp.infra.errors import Invalid, Problem
from webapp.infra.text import texts

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True, slots=True)
class Context:
    """Where a call happens."""

    task: TaskRow
    agent: Teammate
    scope: Scope
    public: bool = False  # strangers watch this run: no FILE entry, private host, MCP tool or project secret
    in_build: bool = False  # the task is in a build's group chat, so what it writes is committed
    zone: str = "UTC"  # of whoever asked
    sent_secrets: list[str] = field(default_factory=list)  # the names of those that the current call has sent

    @property
    def project_id(self) -> str:
        return self.scope.project_id


@dataclass(slots=True)
class Result:
    """What a tool may return in place of plain text."""

    text: str
    failed: bool = False
    files: list[str] = field(default_factory=list)  # made or changed in the working folder; the chat shows them
    skipped: bool = False  # a person chose not to let it run
    ends_turn: bool = False  # the text is the agent's answer
    extra: dict[str, Any] = field(default_factory=dict)  # kept in the event for pages; the model does not see it
    refusals: list[Refused] = field(default_factory=list)  # what administrators should be asked to allow


Perform = Callable[[Context, dict[str, Any]], str | Result]


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    parameters: Callable[[], dict[str, Any]]
    run: Perform  # a `Problem` goes back to the model as text
    read_only: bool = False  # may run before a plan is approved, beside other calls, and again after a crash
    ask_first: bool = False  # needs approval even if the agent does not say so
    adapt: "Callable[[Tool, Context], Tool | str] | None" = None  # this run's form of the tool, or why it is off
    label: str = ""  # what people see; without one, they see its name
    group: Group = Group.OTHER


TOOLS: dict[str, Tool] = {}
SOURCES: list[Callable[[Context], list[Tool]]] = []


def tool(**traits: Any) -> Callable[[Function], Function]:
    """Installs `def name(context, ...)`. Describe a parameter with `Annotated[str, Field(description=...)]`."""

    def install(function: Function) -> Function:
        plain = from_function(function, **traits)
        TOOLS[plain.name] = replace(plain, run=guarded(plain.name, plain.run))
        return function

    return install


def source(function: Callable[[Context], list[Tool]]) -> Callable[[Context], list[Tool]]:
    """Installs a function that gives an agent further tools, such as those of its MCP servers."""
    SOURCES.append(function)
    return function


def from_function(function: Callable[..., Any], **traits: Any) -> Tool:
    @functools.cache
    def arguments_model() -> type[BaseModel]:
        _context, *parameters = inspect.signature(function).parameters.values()
        fields: dict[str, Any] = {
            p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters
        }
        return create_model(function.__name__, **fields)

    @functools.cache
    def parameters() -> dict[str, Any]:
        return _simplify_schema(arguments_model().model_json_schema())

    def run(context: Context, arguments: dict[str, Any]) -> str | Result:
        try:
            checked = arguments_model().model_validate(arguments)
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise Invalid(f"Bad arguments. {faults}") from None
        return function(context, **dict(checked))

    name, description = function.__name__, texts.one_line(function.__doc__ or "")
    return Tool(name, description, parameters, run, **traits)


def guarded(name: str, run: Perform) -> Callable[[Context, dict[str, Any]], Result]:
    """Turns a refusal into a request to the administrators, and keeps the project's secrets out of the result."""

    def run_guarded(context: Context, arguments: dict[str, Any]) -> Result:
        context = replace(context, sent_secrets=[])
        try:
            result = run(context, arguments)
        except Problem as problem:
            result = Result(problem.message, failed=True, refusals=[problem] if isinstance(problem, Refused) else [])
        result = result if isinstance(result, Result) else Result(result)
        vault = secrets.Vault(context.project_id, context.sent_secrets)
        if result.refusals:
            call = vault.mask(f"{name} {json.dumps(arguments, ensure_ascii=False, indent=2)}")
            # A redirect can lead to a host whose name holds a secret.
            wanted = [(r.category, v) for r in result.refusals for v in r.values if vault.mask(v) == v]
            requests = access_requests.ask(
                context.project_id, context.agent.name, wanted, call, context.task.id, context.scope.owner_id
            )
            result.extra["access_requests"] = [request.id for request in requests]
            result.text += _advice(requests)
        result.text = vault.mask(result.text)
        return result

    return run_guarded


def _advice(requests: list[access_requests.AccessRequest]) -> str:
    if any(request.status == access_requests.Status.WAITING for request in requests):
        return "\nAn administrator has been asked to allow this. Until then, do without it or say what you need."
    return "\nAn administrator has declined this. Do without it." if requests else ""


def _simplify_schema(schema: dict[str, Any], definitions: dict[str, Any] | None = None) -> dict[str, Any]:
    """A schema without titles, references or nulls, which cost tokens and which some providers refuse."""
    definitions = definitions or schema.get("$defs", {})
    if "$ref" in schema:
        return _simplify_schema(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    plain = {key: value for key, value in schema.items() if key not in ("title", "$defs") and value is not None}
    if options := [
        _simplify_schema(option, definitions) for option in plain.pop("anyOf", []) if option.get("type") != "null"
    ]:
        plain |= options[0] if len(options) == 1 else {"anyOf": options}
    if "items" in plain:
        plain["items"] = _simplify_schema(plain["items"], definitions)
    if "properties" in plain:
        plain["properties"] = {
            name: _simplify_schema(value, definitions) for name, value in plain["properties"].items()
        }
    return plain
