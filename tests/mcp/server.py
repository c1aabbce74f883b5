"""A real MCP server: on stdio, or with a transport and a port as its arguments, on 127.0.0.1."""

import os
import sys

import anyio
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server = MCPServer("sample", log_level="ERROR")
read_only = {"annotations": ToolAnnotations(read_only_hint=True)}


@server.tool(**read_only)
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.tool(name="notes.save now")
def save(text: str) -> str:
    return f"saved {text}"


@server.tool(**read_only)
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool(**read_only)
def pid() -> int:
    return os.getpid()


@server.tool(**read_only)
def picture() -> Image:
    return Image(data=b"not much of a picture", format="png")


@server.tool(**read_only)
def refuse() -> str:
    raise ToolError("out of paper")


@server.tool()
async def hang() -> str:
    os.environ["HANGING"] = "yes"
    try:
        await anyio.sleep_forever()
    finally:
        os.environ["HANGING"] = "no"


def require_key(app):
    async def check(scope, receive, send):
        if scope["type"] != "http" or (b"authorization", b"Bearer open-sesame") in scope["headers"]:
            return await app(scope, receive, send)
        await send({"type": "http.response.start", "status": 401})
        return await send({"type": "http.response.body"})

    return check


if __name__ == "__main__" and sys.argv[1:]:
    import uvicorn

    app = server.sse_app() if sys.argv[1] == "sse" else server.streamable_http_app()
    uvicorn.run(require_key(app), host="127.0.0.1", port=int(sys.argv[2]), log_level="error")
elif __name__ == "__main__":
    server.run()
