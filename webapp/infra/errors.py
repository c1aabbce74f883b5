"""Errors that a user or a model can act on. One handler turns them into HTML, JSON or a tool's result."""


class Problem(Exception):
    """Says what went wrong and what to do next. `field` names the input at fault, and `code` the kind of fault."""

    status = 400

    def __init__(self, message: str, *, field: str | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.message, self.field, self.code = message, field, code


class Invalid(Problem):
    status = 400


class Unauthorized(Problem):
    status = 401


class Forbidden(Problem):
    status = 403


class NotFound(Problem):
    status = 404


class Conflict(Problem):
    status = 409


class Gone(Problem):
    status = 410


class TooLarge(Problem):
    status = 413


class TooMany(Problem):
    status = 429


class Upstream(Problem):
    """An outside service, or a run that depends on one, failed."""

    status = 502


class Unavailable(Problem):
    status = 503


BY_STATUS = {kind.status: kind for kind in Problem.__subclasses__()}
