import email.utils
import socket
import time
import traceback

import pytest

from jobs.providers import client
from jobs.providers.base import ModelError, Request, Turn
from tests.models.fake_provider import KEY, http_response
from webapp.core.providers import Endpoint


def failure(provider, status, body, **headers):
    with pytest.raises(ModelError) as caught:
        provider.ask(http_response(status, {"error": {"message": body}} if isinstance(body, str) else body, **headers))
    assert "“acme”" in caught.value.message
    return caught.value


@pytest.mark.parametrize(
    ("status", "body", "advice", "retry"),
    [
        (401, "No", "did not accept the API key", False),
        (400, [{"error": {"message": "API key not valid."}}], "did not accept the API key", False),
        (402, "Insufficient Balance", "out of credit", False),
        (429, {"error": {"type": "insufficient_quota"}}, "out of credit", False),
        (429, {"error": {"code": "project_spend_limit_exceeded"}}, "out of credit", False),
        (429, {"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}, "out of credit", False),
        (429, {"error": {"code": "slow_down"}}, "too many requests", True),
        (408, "", "problem of its own", True),
        (529, "Overloaded", "problem of its own", True),
        (502, b"<html>Bad gateway</html>", "(HTTP 502)", True),
        (400, {"error": {"code": "tool_use_failed"}}, "problem of its own", True),
        (403, "Not in your country", "refused access", False),
        (404, "The model `x` does not exist", "has no model", False),
        (404, b"404 page not found", "No model service answered", False),
        (308, b"", "No model service answered", False),
        (200, b"<!doctype html><title>Welcome</title>", "No model service answered", False),
        (400, "gemma:2b does not support tools", "cannot use tools", False),
        (400, "auto tool choice requires --enable-auto-tool-choice", "cannot use tools", False),
        (400, "Function tools are not supported here. Use /v1/responses.", "OpenAI Responses", False),
        (422, {"object": "error", "message": {"detail": [{"msg": "Extra inputs"}]}}, "Extra inputs", False),
        (400, {"error": {"message": "Provider error", "metadata": {"raw": "The real cause"}}}, "The real cause", False),
    ],
)
def test_an_error_names_the_fix_and_says_whether_it_is_transient(provider, status, body, advice, retry):
    error = failure(provider, status, body)
    assert advice in error.message and (error.retry, error.overflow) == (retry, False)


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"code": "context_length_exceeded"}},
        {"error": {"type": "exceed_context_size_error", "n_ctx": 4096}},
        "Your input exceeds the context window of this model",
        "This endpoint's maximum context length is 8192 tokens",
        "prompt is too long: 210000 tokens > 200000 maximum",
        "The input token count (1196265) exceeds the maximum number of tokens allowed",
        "Please reduce the length of the messages or completion",
        "Prompt contains 40000 tokens, too large for model with 32768 maximum context length",
        "Your request exceeded model token limit: 8192",
        "Range of input length should be [1, 30720]",
    ],
)
def test_an_overflow_is_recognised(provider, body):
    assert failure(provider, 400, body).overflow


def test_the_wait_that_a_provider_asks_for_is_passed_on(provider):
    def wait(**headers):
        return failure(provider, 429, "Later", **headers).retry_after

    assert (wait(Retry_After=2), wait(Retry_After=3600), wait(retry_after_ms=250, Retry_After=1)) == (2, 3600, 0.25)
    assert 400 < wait(Retry_After=email.utils.formatdate(time.time() + 600, usegmt=True)) <= 600
    assert wait() is wait(Retry_After="soon") is wait(Retry_After="nan") is None


def test_a_provider_may_say_whether_to_retry(provider):
    assert not failure(provider, 500, "No", x_should_retry="false").retry
    assert failure(provider, 400, "Yes", x_should_retry="true").retry


@pytest.mark.parametrize("padding", [0, 375])
def test_a_quoted_key_is_in_no_message_or_traceback(provider, padding):
    error = failure(provider, 401, "x" * padding + f"{KEY} or {KEY[:9]}****{KEY[-4:]} is wrong")
    rendered = "".join(traceback.format_exception(error)) + repr(provider.endpoint)
    assert KEY[:9] not in rendered and KEY[-4:] not in rendered


def test_a_service_that_is_down_is_named_with_its_address():
    with socket.socket() as unused_port:
        unused_port.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused_port.getsockname()[1]}"
        with pytest.raises(ModelError, match=f"“local” cannot be reached at {address}") as caught:
            client.complete(Endpoint("local", "openai", f"http://{address}"), Request("m", "", [Turn("user")]), len)
    assert caught.value.retry


def test_a_provider_without_a_model_says_where_to_pick_one(provider):
    with pytest.raises(ModelError, match="no default model"):
        provider.ask(model="")
