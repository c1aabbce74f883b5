"""The forms in which the APIs answer."""

import time
from typing import Any

import orjson
from flask import Response, make_response

from webapp.infra.errors import Problem
from webapp.infra.text.i18n import translate

_CODES = {401: "unauthorized", 403: "forbidden", 404: "not_found", 429: "too_many"}


def ok(data: Any = None, message: str = "success") -> Response:
    return Response(_envelope(data, message), content_type="application/json")


def envelope_error(problem: Problem) -> Response:
    return Response(_envelope(None, problem.message, problem.status), problem.status, content_type="application/json")


def stream_error(problem: Problem) -> Response:
    """For a stream that cannot start."""
    event = b"event: error\ndata: %s\n\n" % _envelope(None, problem.message, problem.status)
    return Response(event, problem.status, content_type="text/event-stream")


def plain_error(problem: Problem) -> Response:
    """For the routes that take the sign-in cookie, which have no envelope."""
    code = problem.code or _CODES.get(problem.status, "invalid" if problem.status < 500 else "server_error")
    return make_response({"error": code, "message": translate(problem.message)}, problem.status)


def _envelope(data: Any, message: str, code: int = 0) -> bytes:
    timestamp = time.time_ns() // 1_000_000
    return orjson.dumps({"code": code, "message": translate(message), "data": data, "timestamp": timestamp})
