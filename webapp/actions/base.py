"""Declaring an action: a function from a checked form to plain data, shown as a page or as JSON."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, Field, PlainValidator, WithJsonSchema

from webapp.core.accounts.access import Right
from webapp.infra import clock
from webapp.infra.db.columns import UUID_PATTERN
from webapp.infra.text.i18n import _

Function = TypeVar("Function", bound=Callable[..., Any])

MAX_LIMIT = 100


@dataclass(frozen=True)
class Action:
    """`function(actor, form, **parts_of_the_path)`. One without a `schema` takes no form."""

    function: Callable[..., Any]
    method: str
    path: str  # under /openapi/projects/<project_id>
    right: Right
    success: str | Callable[[Any], str]  # the message, or what picks it from the result
    schema: type[BaseModel] | None
    takes_idempotency_key: bool  # it has the parameter `idempotency_key`, which routes fill from the request's header


ACTIONS: dict[Callable[..., Any], Action] = {}


def action(method: str, path: str, right: Right, success: str | Callable[[Any], str]) -> Callable[[Function], Function]:
    def declare(function: Function) -> Function:
        parameters = inspect.signature(function).parameters
        schema = parameters["form"].annotation if "form" in parameters else None
        ACTIONS[function] = Action(function, method, path, right, success, schema, "idempotency_key" in parameters)
        return function

    return declare


def _uuid(text: str) -> str:
    if not re.fullmatch(UUID_PATTERN, text):
        raise ValueError(_("This must be a UUID."))
    return text.lower()


def _timestamp(text: Any) -> int:
    try:
        # An unescaped plus in a query string arrives as a space.
        return clock.from_datetime(datetime.fromisoformat(re.sub(r"(?<=:\d\d|\d{3}) (?=\d\d:?\d\d$)", "+", text)))
    except (TypeError, ValueError, OverflowError):
        raise ValueError(_("This must be an ISO 8601 time, such as 2027-01-31T09:30:00Z.")) from None


def cursor(moment: int) -> str | None:
    """What `Timestamp` reads back exactly."""
    return clock.iso(moment, "microseconds")


Uuid = Annotated[str, AfterValidator(_uuid), Field(json_schema_extra={"format": "uuid"})]
Timestamp = Annotated[int, PlainValidator(_timestamp), WithJsonSchema({"type": "string", "format": "date-time"})]
Limit = Annotated[int, Field(ge=1, description="At most 100 count."), AfterValidator(lambda n: min(n, MAX_LIMIT))]
PageNumber = Annotated[int, Field(ge=1, le=1_000_000)]
Wait = Annotated[
    float, Field(ge=0, allow_inf_nan=False, description="Seconds, up to 60."), AfterValidator(lambda s: min(s, 60))
]
