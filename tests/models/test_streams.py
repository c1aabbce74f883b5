import contextlib
import io
import json
import random
import ssl
import subprocess
import sys
import threading
import time
import urllib.request
from types import SimpleNamespace

import pytest

from harness.certificates import self_signed
from harness.waiting import until
from jobs.providers import client, stream, thinking, transport
from jobs.providers.base import ModelError
from tests.models.fake_provider import STREAM_HEAD, chat, chunk, event, framed, http_response, streamed
from tests.models.samples import STREAMS
from webapp.infra.process.config import ROOT

WORDS = ["plain ", "天气", "😀", "\u2028", "\r\n", "data: ", '"', "\\", "[DONE]", "0\r\n\r\n", ""]


def split_randomly(data, rng):
    at = 0
    while at < len(data):
        yield data[at : (at := at + rng.choice([1, 1, 2, 3, 9, 70, 900]))]


class Trickle(io.RawIOBase):
    def __init__(self, pieces):
        self.pieces = iter(pieces)

    def readable(self):
        return True

    def readinto(self, buffer):
        piece = next(self.pieces, b"")
        buffer[: len(piece)] = piece
        return len(piece)


def test_events_are_the_same_however_the_bytes_arrive():
    for seed in range(300):
        rng = random.Random(seed)
        values = [{"text": "".join(rng.choices(WORDS, k=4))} for _ in range(rng.randrange(8))]
        end, body = rng.choice(["\n", "\r\n", "\r"]), rng.choice(["", "\ufeff"])
        for value in values:
            lines = json.dumps(value, ensure_ascii=rng.random() < 0.5, indent=rng.choice([None, 1])).split("\n")
            body += "".join(f"data:{rng.choice(['', ' '])}{line}{end}" for line in lines) + end
            body += rng.choice(["", f": keep-alive{end}", f"event: x{end}id: 1{end}", f"data:{end}data: ping{end}"])
        chunks = [*split_randomly(f"{body}data: [DONE]{end}".encode(), rng), b""]
        wire = b"".join(b"%X%s\r\n%s\r\n" % (len(c), rng.choice([b"", b";a=b"]), c) for c in chunks)
        socket = io.BufferedReader(Trickle(split_randomly(STREAM_HEAD + wire, rng)))
        response = transport.BulkResponse(SimpleNamespace(makefile=lambda _mode, file=socket: file))
        response.begin()
        events, found = stream.EventParser(), []
        while piece := response.read1(2**16):
            found += events.feed(piece)
        assert (found, events.done, response.isclosed()) == (values, True, True), seed


def mutated(value, rng):
    if rng.random() < 0.04:
        return rng.choice([None, 7, -1, 10**30, "", "\ud800", [], [None], {}, {"a": 1}, True])
    if isinstance(value, dict):
        return {key: mutated(item, rng) for key, item in value.items() if rng.random() > 0.03}
    return [mutated(item, rng) for item in value] if isinstance(value, list) else value


def test_a_damaged_stream_gives_a_storable_reply_or_a_model_error(provider):
    outcomes = set()
    for seed in range(450):
        rng = random.Random(seed)
        provider.kind = rng.choice(list(STREAMS))
        events = [mutated(each, rng) if rng.random() < 0.3 else each for each in STREAMS[provider.kind]]
        try:
            reply = provider.ask(streamed(*(f"data: {json.dumps(each)}\n\n".encode() for each in events)))
        except ModelError as error:
            outcomes.add("error")
            assert "acme" in error.message, seed
        else:
            outcomes.add("reply")
            texts = [reply.text, reply.reasoning, *(t for c in reply.calls for t in (c.id, c.name, c.arguments))]
            assert b"\x00" not in "".join(texts).encode(), seed
    assert outcomes == {"error", "reply"}


@pytest.mark.parametrize(
    ("text", "reasoning", "answer"),
    [
        ("<think>a < b</think>\n\nYes <b>", "a < b", "Yes <b>"),
        ("\n<think>\n\n</think>Yes", "", "Yes"),
        ("<think>never closed", "never closed", ""),
        ("<thing> is a tag", "", "<thing> is a tag"),
        ("Write <think> and then </think>\n", "", "Write <think> and then </think>\n"),
        ("It ends at `</think>`.", "", "It ends at `</think>`."),
    ],
)
def test_think_tags_are_found_wherever_they_are_split(text, reasoning, answer):
    assert thinking.split(text) == (reasoning, answer)
    for seed in range(30):
        assert "".join(map(thinking.StreamFilter(False).feed, split_randomly(text, random.Random(seed)))) == answer


def test_a_model_that_only_closes_its_thoughts_is_held_back_from_then_on(provider):
    for _call in range(2):
        reply = provider.ask(chat("Let me see.\n</th", "ink>\n\n", "Yes"))
        assert (reply.reasoning, reply.text) == ("Let me see.", "Yes")
    assert "".join(provider.shown) == "Yes"
    assert provider.ask(chat("Plain")).text == provider.ask(chat("Plain")).text == "".join(provider.shown)


def test_words_are_passed_on_before_the_stream_ends(provider):
    def reply(socket):
        socket.sendall(STREAM_HEAD + framed(event(chunk(content="First"))))
        until(lambda: provider.shown)
        socket.sendall(chat(" second").removeprefix(STREAM_HEAD))

    assert provider.ask(reply).text == "First second" and provider.shown[0] == "First"


def test_one_connection_serves_many_calls_and_survives_an_error(provider):
    provider.ask(chat("one"))
    with pytest.raises(ModelError):
        provider.ask(http_response(503, {}))
    assert provider.ask(chat("two")).text == "two" and provider.connections == 1


def test_a_stream_without_chunks_ends_when_its_connection_does(provider):
    body = b"HTTP/1.0 200 OK\r\n\r\n" + event(chunk("stop", content="ok")).strip()
    assert provider.ask(lambda socket: socket.sendall(body)).text == "ok"


def test_a_server_that_stays_open_after_the_end_holds_nothing_up(provider, monkeypatch):
    monkeypatch.setattr(transport, "DRAIN_SECONDS", 0.01)
    assert provider.ask(chat("ok").removesuffix(framed(b""))).text == "ok"
    assert provider.ask(chat("again")).text == "again"


@pytest.mark.parametrize("sent", [b"", STREAM_HEAD, STREAM_HEAD + b"ff\r\ndata:", STREAM_HEAD + b"-5\r\n"])
def test_a_dropped_connection_is_a_transient_failure(provider, sent):
    with pytest.raises(ModelError, match="broke") as caught:
        provider.ask(lambda socket: socket.sendall(sent))
    assert caught.value.retry


def test_https_goes_through_the_machines_proxy_and_checks_the_certificate(provider, tmp_path, monkeypatch):
    site, certificate = self_signed(tmp_path, "DNS:right.test")

    def tunnel(socket):
        socket.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        with contextlib.suppress(OSError), site.wrap_socket(socket, server_side=True) as secure:
            provider.finish_request(secure, None)

    monkeypatch.setattr(transport, "tls_context", lambda: ssl.create_default_context(cafile=certificate))
    monkeypatch.setattr(urllib.request, "getproxies", lambda: {"https": f"me:p%40ss@{address}"})
    monkeypatch.setattr(urllib.request, "proxy_bypass", lambda _host: False)
    address, provider.url = provider.url.split("/")[2], "https://right.test/v1"
    assert provider.ask(tunnel, chat("ok")).text == "ok"
    connect, post = provider.seen
    assert (connect.path, connect.headers["proxy-authorization"]) == ("right.test:443", "Basic bWU6cEBzcw==")
    assert "authorization" not in connect.headers and "proxy-authorization" not in post.headers
    provider.url = "https://wrong.test/v1"
    with pytest.raises(ModelError, match="No secure connection"):
        provider.ask(tunnel)


def endless(piece):
    def reply(socket):
        socket.sendall(STREAM_HEAD)
        while True:
            socket.sendall(framed(piece))
            time.sleep(0.001)

    return reply


@pytest.mark.parametrize("reply", [endless(b": keep-alive\n\n"), STREAM_HEAD])
def test_neither_keep_alives_nor_silence_outlast_the_deadline(provider, reply):
    with pytest.raises(ModelError, match="took too long"):
        provider.ask(reply, seconds=0.1)


@pytest.mark.parametrize("piece", [event(chunk(content="x" * 50_000)), b"data: " + b"x" * 50_000])
def test_an_endless_reply_is_cut_off(provider, monkeypatch, piece):
    monkeypatch.setattr(client, "MAX_REPLY_CHARACTERS", 200_000)
    monkeypatch.setattr(stream, "MAX_EVENT_BYTES", 200_000)
    with pytest.raises(ModelError, match="too large"):
        provider.ask(endless(piece))


IN_GREENLETS = """
from gevent import monkey; monkey.patch_all()
import resource, sys, gevent
from jobs.providers import client
from jobs.providers.base import Request, Turn
from webapp.core.providers import Endpoint
resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
def start():
    request = Request("m", "", [Turn("user", "Hi")])
    return gevent.spawn(client.complete, Endpoint("p", "openai", sys.argv[1]), request, len)
"""


@pytest.mark.parametrize("sent", [b"", STREAM_HEAD + framed(event(chunk(content="First")))])
def test_killing_a_greenlet_closes_its_connection(provider, sent):
    waiting, closed = threading.Event(), threading.Event()

    def reply(socket):
        socket.sendall(sent)
        waiting.set()
        try:
            socket.recv(1)
        finally:
            closed.set()

    provider.replies.append(reply)
    code = IN_GREENLETS + "call = start(); gevent.select.select([0], [], []); call.kill(); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", code, provider.url], stdin=subprocess.PIPE, cwd=ROOT) as worker:
        assert waiting.wait(60) and not closed.is_set()
        worker.stdin.write(b"stop\n")
        worker.stdin.flush()
        assert closed.wait(30) and worker.poll() is None


CONCURRENT_CALLS = """
import gevent.event, gevent.pywsgi
everyone, here = gevent.event.Event(), []
def answer(environ, respond):
    here.append(environ["REMOTE_PORT"])
    if len(here) == 1000:
        everyone.set()
    assert everyone.wait(90)
    respond("200 OK", [])
    return [b'data: {"choices": [{"delta": {"content": "ok"}, "finish_reason": "stop"}]}\\n\\n']
server = gevent.pywsgi.WSGIServer(("127.0.0.1", 0), answer, backlog=2048, log=None)
server.start()
sys.argv.append(f"http://127.0.0.1:{server.server_port}/v1")
for _round in range(2):
    assert [call.get().text for call in [start() for _ in range(1000)]] == ["ok"] * 1000
print(len(set(here)))
"""


def test_a_thousand_calls_wait_at_once_and_keep_their_connections():
    done = subprocess.run(
        [sys.executable, "-c", IN_GREENLETS + CONCURRENT_CALLS], cwd=ROOT, capture_output=True, text=True
    )
    assert done.stdout.strip() == "1000", done.stderr
