"""This worker's connections: opened on first use, opened again when they die, and closed when nobody needs them."""

import contextlib
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select, update

from jobs.mcp.link import Link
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
class _Held:
    link: Link
    users: int = 0
    used: float = field(default_factory=time.monotonic)


_held: dict[str, _Held] = {}  # by the server's sealed settings, so that a change makes a new connection
_opening = threading.Lock()


@contextlib.contextmanager
def working(server: Any) -> Iterator[Link]:
    """A link that has just answered. Asking first means that a call is never sent to a server that died while idle."""
    for last_chance in (server.sealed not in _held, True):
        try:
            held = _hold(server)
            tools = _listed(server, held)
            break
        except Problem as problem:
            if last_chance:
                servers.report(server, failure=problem.message)
                raise
    if server.status != "ready" or tools != server.tools:
        servers.report(server, tools=tools)
    held.users += 1
    try:
        yield held.link
    finally:
        held.users, held.used = held.users - 1, time.monotonic()


@job("mcp.check")
def check(server_id: str) -> None:
    if (server := store.get(McpServer, server_id)) and server.status != "off":
        with contextlib.suppress(Problem), working(server):
            pass


@every(30)
def look_after() -> None:
    """Tries failed servers again, and those whose check Redis lost. Closes idle links, and those of old settings."""
    now = clock.now()
    overdue = (McpServer.status.in_(("checking", "failed")), McpServer.checked_at < now - RETRY_AFTER)
    for server_id in store.scalars(select(McpServer.id).where(*overdue)):
        if store.execute(update(McpServer).where(McpServer.id == server_id, *overdue).values(checked_at=now)):
            job_queue.enqueue("mcp.check", server_id=server_id)
    if before := dict(_held):
        current = store.scalars(select(McpServer.sealed).where(McpServer.sealed.in_(before)))
        for sealed, held in before.items():
            if not held.users and (sealed not in current or time.monotonic() - held.used > IDLE_SECONDS):
                _drop(sealed, held)


def _hold(server: Any) -> _Held:
    with _opening:
        if server.sealed not in _held:
            _held[server.sealed] = _Held(Link(servers.connection_of(server), server.seconds))
        return _held[server.sealed]


def _drop(sealed: str, held: _Held) -> None:
    held.link.close()
    if _held.get(sealed) is held:
        del _held[sealed]


def _listed(server: Any, held: _Held) -> list[JsonObject]:
    held.used = time.monotonic()
    try:
        return held.link.ask(_tools)
    except Problem:
        _drop(server.sealed, held)
        raise


async def _tools(client: Any) -> list[JsonObject]:
    if not client.server_capabilities.tools:
        return []
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor and len(tools) < MAX_TOOLS:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return list({tool.name: _described(tool) for tool in tools[:MAX_TOOLS]}.values())


def _described(tool: Any) -> JsonObject:
    schema = {key: value for key, value in tool.input_schema.items() if key != "$schema"}
    return {
        "name": tool.name,
        "description": storable(tool.description or "").strip()[:MAX_DESCRIPTION],
        "schema": {"type": "object", "properties": {}} | schema,  # some providers insist on both
        "read_only": bool(tool.annotations and tool.annotations.read_only_hint),
    }
