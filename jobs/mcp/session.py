"""One open connection to a server. The SDK is asynchronous, so all sessions share one event loop in a greenlet."""

import atexit
import contextlib
import functools
import os
import tempfile
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import IO, Any

from pydantic import ValidationError

from webapp.core.tools.mcp.connection import Connection
from webapp.infra.db.columns import storable
from webapp.infra.errors import Invalid, Upstream
from webapp.infra.text.i18n import _

MAX_EVENT_BYTES = 32_000_000
STDERR_TAIL_BYTES = 600


class Session:
    """Its methods raise `Upstream`, with a message that holds none of the server's secrets."""

    def __init__(self, connection: Connection, seconds: float) -> None:
        if missing := connection.placeholders():
            raise Invalid(_("Edit this server, and put a value in place of %(names)s.", names=", ".join(missing)))
        self.connection, self.seconds = connection.filled(), seconds
        self._client: Future[Any] = Future()
        self._stderr_tail, self._error_status = "", 0
        self._connection_task = _portal().start_task_soon(self._keep_open)

    def close(self) -> None:
        self._connection_task.cancel()
        self._client.cancel()

    def call(self, request: Callable[[Any], Awaitable[Any]]) -> Any:
        """Runs `request(client)`. If the calling greenlet is killed, the request is cancelled at the server too."""
        try:
            client = self._client.result(self.seconds)
            future = _portal().start_task_soon(request, client)
            try:
                return future.result(self.seconds)
            finally:
                future.cancel()
        except Exception as error:
            raise Upstream(self._describe_error(error)) from None

    async def _keep_open(self) -> None:
        import anyio
        from mcp import Client

        with tempfile.TemporaryFile("a+") as log:
            try:
                async with contextlib.AsyncExitStack() as stack:
                    transport = await self._transport(stack, log)
                    self._client.set_result(await stack.enter_async_context(Client(transport, cache=None)))
                    await anyio.sleep_forever()
            except Exception as error:
                start = max(0, os.fstat(log.fileno()).st_size - 10 * STDERR_TAIL_BYTES)
                self._stderr_tail = os.pread(log.fileno(), 10 * STDERR_TAIL_BYTES, start).decode(errors="replace")
                if not self._client.done():
                    self._client.set_exception(error)

    async def _transport(self, stack: contextlib.AsyncExitStack, log: IO[str]) -> Any:
        import httpx2
        from mcp.client.sse import sse_client
        from mcp.client.stdio import StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client

        connection = self.connection
        if connection.command:
            program, *arguments = connection.command
            parameters = StdioServerParameters(
                command=program, args=arguments, env=connection.env, cwd=connection.folder or None
            )
            return stdio_client(parameters, log)  # type: ignore[arg-type]
        if connection.sse:
            return sse_client(connection.url, connection.headers, timeout=self.seconds)
        http = httpx2.AsyncClient(
            headers=connection.headers, timeout=None, event_hooks={"response": [self._record_status]}
        )
        await stack.enter_async_context(http)
        return streamable_http_client(
            connection.url, http_client=http, max_sse_event_size=MAX_EVENT_BYTES, keep_open_on_network_error=True
        )

    async def _record_status(self, response: Any) -> None:
        """Keeps the HTTP status of a failed request, which the SDK's errors leave out."""
        if response.request.method == "POST":
            self._error_status = response.status_code if response.status_code >= 300 else 0

    def _describe_error(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            return _("The server did not answer within %(count)s seconds.", count=round(self.seconds))
        if isinstance(error, FileNotFoundError):
            return _("%(name)s was not found on the machine that runs Crewhall’s workers.", name=error.filename)
        if self._error_status in (401, 403):
            return _("The server refused access (HTTP %(status)s). Check its key.", status=self._error_status)
        if isinstance(error.__cause__ or error, ValidationError) or "validation error" in str(error):
            return _("Something answered there, but not as an MCP server does. Check the address or the command.")
        details = [self._error_status and f"HTTP {self._error_status}", error, error.__cause__, self._stderr_tail]
        text = self.connection.hide("\n".join(str(part).strip() for part in details if part))
        return _("The server failed: %(reason)s", reason=storable(text[-STDERR_TAIL_BYTES:]) or type(error).__name__)


@functools.cache
def _portal() -> Any:
    from anyio.from_thread import start_blocking_portal

    stack = contextlib.ExitStack()
    portal = stack.enter_context(start_blocking_portal())
    stack.callback(portal.call, portal.stop, True)  # cancelling the sessions ends the programs that they started
    atexit.register(stack.close)
    return portal
