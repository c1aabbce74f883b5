"""Reading a form into a pydantic model, and showing it again, with what was typed, when it is refused."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast, get_origin

from flask import g, make_response, request
from pydantic import BaseModel, ValidationError
from werkzeug.datastructures import MultiDict

from webapp.infra.errors import Conflict, Invalid, Problem, TooLarge, TooMany, Unavailable, Upstream
from webapp.infra.text.validation import explain
from webapp.views.common import merging
from webapp.web import form_state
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
    """If the view refuses its input, answer 422 with `page`, which gets the same arguments and finds `g.errors`.

    Before the view runs, the posted form gets back the secrets of an earlier refusal. If it is a `ui.form(edits=true)`,
    it also gets what others have saved since it was opened, so that the view writes only what this person changed.
    """

    def decorate(view: View) -> View:
        @functools.wraps(view)
        def submit(**arguments: Any) -> Any:
            try:
                form_state.restore_secrets()
                _merge_with_stored(lambda: page(**arguments))
                return view(**arguments)
            except (Invalid, Conflict, TooLarge, TooMany, Upstream, Unavailable) as problem:
                g.errors = _by_field(problem)
                return make_response(page(**arguments), 429 if isinstance(problem, TooMany) else 422)

        return cast(View, submit)

    return decorate


def keep_typed() -> None:
    """For a button that saves nothing, such as a test: the page that the view renders next shows what was typed."""
    g.errors = {}


def _merge_with_stored(render_page: Callable[[], object]) -> None:
    """The page itself is the one place that knows each field's stored value, so it is rendered to learn them."""
    opened, sent = form_state.posted(), request.form
    if not opened.edits:
        return
    form_state.replace_posted(MultiDict())
    try:
        render_page()
    finally:
        form_state.replace_posted(sent)
    if now := next((form for form in g.pop("rendered_forms", ()) if form.state.key == opened.key), None):
        merged, conflicts = merging.merge(opened, sent, now)
        form_state.replace_posted(merged)
        if conflicts:
            raise InvalidForm(conflicts)


def _by_field(problem: Problem) -> dict[str, str]:
    return problem.errors if isinstance(problem, InvalidForm) else {problem.field or "": problem.message}


def page_number() -> int:
    return request.args.get("page", 1, int)
