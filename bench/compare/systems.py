"""How each system is started and given a run. Crewhall appears once for each of its interfaces."""

import html
import json
import os
import re
import subprocess
import sys
import uuid
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from aiohttp import ClientResponse, ClientSession, MultipartWriter

HERE = Path(__file__).resolve().parent
CREWHALL = HERE.parents[1] / ".venv/bin/crewhall"
EMAIL = "bench@example.com"
AGENT = """---
name: bench
provider: {name: scripted, model: plain}
tools: [current_time]
---
You are a helpful assistant.
"""


async def events(response: ClientResponse) -> AsyncIterator[tuple[str, bytes]]:
    """Each data line of a stream, with its event's name."""
    name, rest = "", b""
    async for block in response.content.iter_any():
        *lines, rest = (rest + block).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                yield name, line[5:]
            elif line.startswith(b"event:") or not line:
                name = line[6:].strip().decode()


class System:
    health_path: str

    def command(self, port: int, folder: Path, environment: dict[str, str]) -> list[Any]:
        raise NotImplementedError

    async def prepare(self, http: ClientSession, model_url: str) -> None:
        pass

    async def conversation(self, http: ClientSession) -> Any:
        return str(uuid.uuid4())

    async def run(self, http: ClientSession, conversation: Any, text: str, expected: str) -> bool:
        """Whether the whole answer arrived."""
        raise NotImplementedError


class Agno(System):
    health_path = "/health"

    def command(self, port: int, folder: Path, environment: dict[str, str]) -> list[Any]:
        environment["AGNO_TELEMETRY"] = "false"
        options = ["--app-dir", HERE, "--port", str(port), "--log-level", "warning", "--backlog", "4096"]
        workers = ["--workers", str(os.cpu_count())]  # its fastest setting
        return [sys.executable, "-m", "uvicorn", "agno_peer:app", *options, *workers]

    async def run(self, http: ClientSession, conversation: Any, text: str, expected: str) -> bool:
        form = {"message": text, "stream": "true", "session_id": conversation}
        async with http.post("/agents/bench/runs", data=form) as response:
            pieces = [json.loads(data).get("content") async for name, data in events(response) if name == "RunContent"]
        return "".join(filter(None, pieces)).strip() == expected


class TasksApi(System):
    """A private chat through the tasks API, with a new stream for each run."""

    health_path = "/api/v1/health"
    mention = ""

    def command(self, port: int, folder: Path, environment: dict[str, str]) -> list[Any]:
        self.password = uuid.uuid4().hex
        environment |= {"CREWHALL_DATA": str(folder), "CREWHALL_PASSWORD": self.password}
        access = json.loads(subprocess.check_output([CREWHALL, "setup", "--email", EMAIL, "--json"], env=environment))
        self.project_id, self.key = access["project_id"], access["key"]
        self.api, self.headers = f"/openapi/projects/{self.project_id}", {"Authorization": f"Bearer {self.key}"}
        return [CREWHALL, "serve", "--port", str(port)]

    async def call(self, http: ClientSession, path: str, body: Any = None) -> Any:
        async with http.request("POST" if body else "GET", path, json=body, headers=self.headers) as response:
            return (await response.json())["data"]

    async def prepare(self, http: ClientSession, model_url: str) -> None:
        await self.call(http, "/api/v1/providers", {"name": "scripted", "baseUrl": model_url, "apiKey": "none"})
        await self.call(http, "/api/v1/agents/bench/files", {"files": {"AGENT.md": AGENT}})
        session = await self.call(http, "/openapi/auth/project-key", {"key": self.key})
        self.headers = {"Authorization": f"Bearer {session['token']}", "X-CSRF-Token": session["csrfToken"]}
        self.agent_id = (await self.call(http, f"/api/projects/{self.project_id}/agents?search=bench"))["agents"][0][
            "id"
        ]

    @property
    def channel(self) -> str:
        return f"agent:{self.agent_id}"

    async def run(self, http: ClientSession, conversation: Any, text: str, expected: str) -> bool:
        where, answer, task_id = {"channel": self.channel, "workspace_id": conversation}, "", ""
        async with http.get(
            f"{self.api}/channels/stream", params=where | {"deltas": "1"}, headers=self.headers
        ) as stream:
            async for name, data in events(stream):
                if name == "connected":
                    task_id = (await self.call(http, f"{self.api}/tasks", where | {"content": self.mention + text}))[
                        "task_id"
                    ]
                elif name == "delta":
                    answer += json.loads(data)["text"]
                elif name in ("completed", "failed", "cancelled") and task_id.encode() in data:
                    break
        return answer.strip() == expected


class GroupChat(TasksApi):
    """The agent is named, since the coordinator's pick would be a third model call."""

    mention, channel = "@bench ", "work-group"


class ManagementApi(TasksApi):
    """A session's message, which blocks and does not stream."""

    async def conversation(self, http: ClientSession) -> Any:
        return (await self.call(http, "/api/v1/sessions", {"profile": "bench", "userId": uuid.uuid4().hex}))[
            "sessionId"
        ]

    async def run(self, http: ClientSession, conversation: Any, text: str, expected: str) -> bool:
        answer = await self.call(http, f"/api/v1/sessions/{conversation}/messages", {"content": text})
        return answer["reply"].strip() == expected


class Browser(TasksApi):
    """The requests of an open chat page, whose stream carries rendered HTML."""

    async def prepare(self, http: ClientSession, model_url: str) -> None:
        await super().prepare(http, model_url)
        async with http.post("/auth/login", json={"email": EMAIL, "password": self.password}) as response:
            self.cookie = response.cookies["af_session"].value

    async def conversation(self, http: ClientSession) -> Any:
        workspace = (await self.call(http, f"{self.api}/workspaces", {"name": "Benchmark"}))["id"]
        address = f"/p/{self.project_id}/workspaces/{workspace}/agents/{self.agent_id}"
        async with http.get(address, cookies={"af_session": self.cookie}) as response:
            page = await response.text()
            self.cookie = response.cookies["af_session"].value if response.cookies else self.cookie
        token, stream, send = (
            html.unescape(re.findall(f'{attribute}="([^"]+)"', page)[0])
            for attribute in ("data-csrf", "hx-sse:connect", 'class="composer" hx-post')
        )
        return {
            "stream": stream,
            "send": send,
            "headers": {"Cookie": f"af_session={self.cookie}", "X-CSRFToken": token},
        }

    async def run(self, http: ClientSession, conversation: Any, text: str, expected: str) -> bool:
        headers, is_complete = conversation["headers"], False
        if "events" not in conversation:  # a page keeps its stream open from one message to the next
            conversation["events"] = events(await http.get(conversation["stream"], headers=headers))
        form = MultipartWriter("form-data")
        form.append(text).set_content_disposition("form-data", name="content")
        async with http.post(conversation["send"], data=form, headers=headers):
            pass
        async for name, data in conversation["events"]:
            is_complete = is_complete or expected.encode() in data
            if name == "settled":
                break
        return is_complete


SYSTEMS = {
    "agno": Agno,
    "tasks-api": TasksApi,
    "group-chat": GroupChat,
    "management-api": ManagementApi,
    "browser": Browser,
}
