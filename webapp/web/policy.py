"""Each blueprint's policy: who is calling, how forged requests are refused, and what an error looks like."""

from collections.abc import Callable
from dataclasses import dataclass

from flask import Blueprint, Response, current_app, request
from flask.typing import ResponseReturnValue

from webapp.infra.errors import Problem
from webapp.web import csrf, error_pages


@dataclass(frozen=True, kw_only=True)
class Policy:
    authenticate: Callable[[], None] | None  # with None, each view's own access rule decides
    check_csrf: Callable[[], None] | None  # None only where no cookie is enough for a write
    render_error: Callable[[Problem], ResponseReturnValue]
    uses_sign_in_cookie: bool  # where it is not used, another site cannot borrow it
    add_cors_headers: Callable[[Response], None] | None = None
    roots: tuple[str, ...] = ()  # an unknown address that starts with one of these segments gets this policy's error


class PolicyBlueprint(Blueprint):
    """The only kind of blueprint that the application accepts."""

    def __init__(self, name: str, policy: Policy, url_prefix: str | None = None) -> None:
        super().__init__(name, __name__, url_prefix=url_prefix)
        self.policy = policy


def page_policy(authenticate: Callable[[], None] | None = None) -> Policy:
    return Policy(
        authenticate=authenticate,
        check_csrf=csrf.require_token,
        render_error=error_pages.render,
        uses_sign_in_cookie=True,
    )


_OTHER_ADDRESSES = page_policy()


def current() -> Policy:
    if isinstance(blueprint := current_app.blueprints.get(request.blueprint or ""), PolicyBlueprint):
        return blueprint.policy
    root = request.path.split("/")[1]
    policies = (each.policy for each in current_app.blueprints.values() if isinstance(each, PolicyBlueprint))
    return next((policy for policy in policies if root in policy.roots), _OTHER_ADDRESSES)


def enforce() -> None:
    if request.blueprint is None:  # a static file, or an address that is about to get 404 or 405
        return
    policy = current()
    if request.method == "OPTIONS" and policy.add_cors_headers:  # a preflight carries no credentials
        return
    if policy.authenticate:
        policy.authenticate()
    if policy.check_csrf:
        policy.check_csrf()


def add_cors_headers(response: Response) -> Response:
    if add := current().add_cors_headers:
        add(response)
    return response
