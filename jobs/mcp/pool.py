"""This worker's pool of MCP sessions: opened on first use, reopened when they die, and closed when idle."""

import contextlib
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select, update

from jobs.mcp.session import Session
from jobs.registry import every, job
from webapp.core.tools.mcp import servers
from webapp.core.tools.mcp.servers import McpServer
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import JsonObject, storable
from webapp.infra.errors import Problem
from webapp.infra.redis import job_queue

IDLE_SECONDS = 600
RETRY_AFTER = 300 * clock.SECOND
MAX_TOOLS = 500
MAX_DESCRIPTION = 2000


@dataclass(slots=True)
class _Entry:
    session: Session
    users: int = 0
    last_used_at: float = field(default_factory=time.monotonic)


_entries: dict[str, _Entry] = {}  # keyed by the server's encrypted settings, so a change opens a new session
_open_lock = threading.Lock()


@contextlib.contextmanager
def acquire(server: Any) -> Iterator[Session]:
    """Yield a live session. Listing its tools first ensures that no call goes to a server that died while idle."""
    for is_last_attempt in (server.sealed not in _entries, True):
        try:
            entry = _ensure_entry(server)
            tools = _fetch_tools(server, entry)
            break
        except Problem as problem:
            if is_last_attempt:
                servers.report(server, failure=problem.message)
                raise
    if server.status != "ready" or tools != server.tools:
        servers.report(server, tools=tools)
    entry.users += 1
    try:
        yield entry.session
    finally:
        entry.users, entry.last_used_at = entry.users - 1, time.monotonic()


@job("mcp.check")
def check(server_id: str) -> None:
    if (server := store.find(McpServer, server_id)) and server.status != "off":
        with contextlib.suppress(Problem), acquire(server):
            pass


@every(30)
def maintain() -> None:
    """Rechecks failed servers, and those whose check job Redis lost. Closes idle and outdated sessions."""
    now = clock.now()
    overdue = (McpServer.status.in_(("checking", "failed")), McpServer.checked_at < now - RETRY_AFTER)
    for server_id in store.scalars(select(McpServer.id).where(*overdue)):
        if store.execute(update(McpServer).where(McpServer.id == server_id, *overdue).values(checked_at=now)):
            job_queue.enqueue("mcp.check", server_id=server_id)
    if snapshot := dict(_entries):
        current = store.scalars(select(McpServer.sealed).where(McpServer.sealed.in_(snapshot)))
        for sealed, entry in snapshot.items():
            if not entry.users and (sealed not in current or time.monotonic() - entry.last_used_at > IDLE_SECONDS):
                _close(sealed, entry)


def _ensure_entry(server: Any) -> _Entry:
    with _open_lock:
        if server.sealed not in _entries:
            _entries[server.sealed] = _Entry(Session(servers.connection_of(server), server.seconds))
        return _entries[server.sealed]


def _close(sealed: str, entry: _Entry) -> None:
    entry.session.close()
    if _entries.get(sealed) is entry:
        del _entries[sealed]


def _fetch_tools(server: Any, entry: _Entry) -> list[JsonObject]:
    entry.last_used_at = time.monotonic()
    try:
        return entry.session.call(_list_tools)
    except Problem:
        _close(server.sealed, entry)
        raise


async def _list_tools(client: Any) -> list[JsonObject]:
    if not client.server_capabilities.tools:
        return []
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor and len(tools) < MAX_TOOLS:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return list({tool.name: _tool_to_json(tool) for tool in tools[:MAX_TOOLS]}.values())


def _tool_to_json(tool: Any) -> JsonObject:
    schema = {key: value for key, value in tool.input_schema.items() if key != "$schema"}
    return {
        "name": tool.name,
        "description": storable(tool.description or "").strip()[:MAX_DESCRIPTION],
        "schema": {"type": "object", "properties": {}} | schema,  # some providers insist on both
        "read_only": bool(tool.annotations and tool.annotations.read_only_hint),
    }
