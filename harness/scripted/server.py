"""The HTTP side: chat completions, and the pages that tools and notices are pointed at."""

import asyncio
import json
import uuid
from collections import Counter, deque
from urllib.parse import parse_qs, urlsplit

from harness.scripted.replies import call_deltas, text_pieces, tool_calls
from harness.scripted.rules import DIALECTS, Refusal, check
from harness.scripted.steps import next_step

USAGE = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}

requests: deque = deque(maxlen=5000)
sink_posts: deque = deque(maxlen=50_000)
attempts: Counter = Counter()


def send_json(writer, status, value, extra=""):
    body = json.dumps(value).encode()
    head = f"HTTP/1.1 {status} X\r\nContent-Type: application/json\r\n{extra}Content-Length: {len(body)}\r\n\r\n"
    writer.write(head.encode() + body)


async def chat(request, headers, writer):
    if "bad-key" in headers.get("authorization", ""):
        raise Refusal(f"Incorrect API key provided: {headers['authorization'][7:]}", 401, "invalid_api_key")
    check(request)
    step, key = next_step(request)
    dialect, cut = request.get("model"), False
    if "fail" in step or "cut" in step:
        attempts[key] += 1
        if "fail" in step and attempts[key] <= step.get("times", 1):
            raise Refusal("scripted failure", step["fail"], "scripted_failure")
        cut = attempts[key] <= step.get("cut", 0)
    if "wait" in step:
        await asyncio.sleep(step["wait"])
    calls, pieces = tool_calls(step, dialect), text_pieces(step, request)
    finish = "tool_calls" if calls and dialect != "object-args" else "stop"
    thought = {"reasoning_content": "private thoughts"} if dialect == "reasoning" else {}
    base = {"id": f"chatcmpl-{uuid.uuid4().hex[:12]}", "created": 0, "model": dialect}
    if not request.get("stream"):
        await asyncio.sleep(step.get("gap", 0) * len(pieces))
        if cut:
            raise ConnectionError
        message = {"role": "assistant", "content": "".join(pieces) or None, **thought}
        message |= {"tool_calls": calls} if calls else {}
        choices = [{"index": 0, "message": message, "finish_reason": finish}]
        send_json(writer, 200, {**base, "object": "chat.completion", "choices": choices, "usage": USAGE})
        return

    end = "\r\n\r\n" if dialect == "keepalive" else "\n\n"

    def line(text):
        data = (text + end).encode(errors="backslashreplace")
        writer.write(b"%x\r\n%s\r\n" % (len(data), data))

    def chunk(choices, **more):
        value = {**base, "object": "chat.completion.chunk", "choices": choices, **more}
        line("data: " + json.dumps(value, ensure_ascii=False))

    writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n")
    if dialect == "keepalive":
        line(": processing")
        chunk([])
    deltas = [{"role": "assistant", **thought}, *({"content": p} for p in pieces), *call_deltas(calls, dialect)]
    for number, delta in enumerate(deltas):
        if writer.is_closing() or (cut and number > len(deltas) // 2):
            raise ConnectionError
        chunk([{"index": 0, "delta": delta, "finish_reason": None}])
        if "gap" in step and "content" in delta:
            await asyncio.sleep(step["gap"])
    chunk([{"index": 0, "delta": {}, "finish_reason": finish}])
    if (request.get("stream_options") or {}).get("include_usage"):
        chunk([], usage=USAGE)
    line("data: [DONE]")
    writer.write(b"0\r\n\r\n")


async def answer(method, target, headers, body, writer):
    url = urlsplit(target)
    query = {key: values[0] for key, values in parse_qs(url.query).items()}
    if method == "POST" and url.path == "/v1/chat/completions":
        record = {"body": body.decode(errors="replace"), "state": "open"}
        requests.append(record)
        try:
            await chat(json.loads(body), headers, writer)
            record["state"] = "answered"
        except Refusal as refusal:
            record["state"] = f"refused {refusal.status}"
            send_json(writer, refusal.status, refusal.body, "Retry-After: 1\r\n" * (refusal.status == 429))
        except ConnectionError:
            record["state"] = "dropped"
            raise
    elif url.path == "/v1/models":
        send_json(writer, 200, {"object": "list", "data": [{"id": d, "object": "model"} for d in DIALECTS]})
    elif method == "POST" and url.path.startswith("/sink"):
        sink_posts.append({"path": target, "headers": headers, "body": body.decode(errors="replace")})
        await asyncio.sleep(float(query.get("wait", 0)))
        send_json(writer, 200, json.loads(query.get("reply", '{"ok":true,"code":0,"errcode":0}')))
    elif url.path == "/redirect":
        send_json(writer, 302, {}, f"Location: {query['to']}\r\n")
    elif url.path == "/text":
        send_json(writer, 200, query.get("say", "x") * int(query.get("times", 1)))
    elif url.path in ("/requests", "/sink"):
        records = requests if url.path == "/requests" else sink_posts
        send_json(writer, 200, [r for r in records if query.get("match", "") in r["body"]])
    else:
        send_json(writer, 404, {"error": {"message": f"no route {url.path}"}})


async def serve_connection(reader, writer):
    try:
        while True:
            first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")[:-2]
            headers = {k.lower(): v.strip() for k, _, v in (line.partition(":") for line in lines)}
            body = await reader.readexactly(int(headers.get("content-length", 0)))
            await answer(*first.split()[:2], headers, body, writer)
            await writer.drain()
            if headers.get("connection", "").lower() == "close":
                break
    except (asyncio.IncompleteReadError, ConnectionError):
        pass
    finally:
        writer.close()


async def main(port):
    server = await asyncio.start_server(serve_connection, "127.0.0.1", port, backlog=4096)
    await server.serve_forever()
