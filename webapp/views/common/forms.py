"""Reading a form into a pydantic model, and showing it again, with what was typed, when it is refused."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast, get_origin

from flask import g, make_response, request
from pydantic import BaseModel, ValidationError

from webapp.infra.errors import Conflict, Invalid, Problem, TooLarge, TooMany, Unavailable, Upstream
from webapp.infra.text.validation import explain
from webapp.web.guards import View

Form = TypeVar("Form", bound=BaseModel)


class InvalidForm(Invalid):
    def __init__(self, errors: dict[str, str]) -> None:
        field, message = next(iter(errors.items()))
        super().__init__(message, field=field)
        self.errors = errors


def read_form(model: type[Form]) -> Form:
    """The posted form, or on a GET the query string. A blank field counts as absent, and a `list` takes every value."""
    sent = request.args if request.method == "GET" else request.form
    values: dict[str, Any] = {}
    for name, field in model.model_fields.items():
        if given := [value.replace("\r\n", "\n") for value in sent.getlist(name) if value.strip()]:
            values[name] = given if get_origin(field.annotation) is list else given[-1]
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InvalidForm({str(next(iter(each["loc"]), "")): explain(each) for each in error.errors()}) from None


def redisplay(page: Callable[..., Any]) -> Callable[[View], View]:
    """If the view refuses its input, answer 422 with `page`, which gets the same arguments and finds `g.errors`."""

    def decorate(view: View) -> View:
        @functools.wraps(view)
        def submit(**arguments: Any) -> Any:
            try:
                return view(**arguments)
            except (Invalid, Conflict, TooLarge, TooMany, Upstream, Unavailable) as problem:
                g.errors = _by_field(problem)
                return make_response(page(**arguments), 429 if isinstance(problem, TooMany) else 422)

        return cast(View, submit)

    return decorate


def _by_field(problem: Problem) -> dict[str, str]:
    return problem.errors if isinstance(problem, InvalidForm) else {problem.field or "": problem.message}


def page_number() -> int:
    return request.args.get("page", 1, int)
