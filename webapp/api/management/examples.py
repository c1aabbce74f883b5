"""What the API reference says of each route below /api/v1. Each example builds on those before it."""

from typing import Any, NamedTuple


class Example(NamedTuple):
    summary: str
    method: str
    path: str
    body: dict[str, Any] | None = None


_MAIN = """---
name: guide
tools: [current_time]
schedules:
  - {id: morning, cron: "0 0 8 * * *", message: Say good morning.}
---
Answer briefly.
"""
_HELLO = {"content": "Hello!"}
_SESSION = "/sessions/web:u-1:guide"
EXAMPLES = (
    Example("Check that the server is up", "GET", "/health"),
    Example("Check that it can run tasks", "GET", "/ready"),
    Example("Read its metrics", "GET", "/metrics"),
    Example("Read its name and providers", "GET", "/info"),
    Example("List tools", "GET", "/tools"),
    Example("Create an agent", "POST", "/agents", {"name": "guide", "description": "Answers questions"}),
    Example("List agents", "GET", "/agents"),
    Example("List agents, as profiles", "GET", "/profiles"),
    Example("Get an agent", "GET", "/agents/guide"),
    Example("Draft an agent's files", "POST", "/agents/guide/generate-files", {"description": "Answers questions"}),
    Example("Save an agent's files", "POST", "/agents/guide/files", {"files": {"AGENT.md": _MAIN}}),
    Example("Replace AGENT.md", "PUT", "/agents/guide", {"agentMarkdown": _MAIN}),
    Example("Ask once, without history", "POST", "/agents/guide/invoke", _HELLO),
    Example("Read an agent's memory", "GET", "/agents/guide/memory"),
    Example("Write in an agent's own chat", "POST", "/agents/guide/session/messages", _HELLO),
    Example("Read an agent's own chat", "GET", "/agents/guide/session"),
    Example("List all agents' files", "GET", "/workspace/tree"),
    Example("Write a file", "POST", "/workspace/file", {"path": "agents/guide/notes.md", "content": "Be kind."}),
    Example("Read a file", "GET", "/workspace/file?path=agents/guide/notes.md"),
    Example("Open a session", "POST", "/sessions", {"profile": "guide", "userId": "u-1"}),
    Example("Write in a session", "POST", f"{_SESSION}/messages", _HELLO),
    Example("List sessions", "GET", "/sessions"),
    Example("Read a session", "GET", _SESSION),
    Example("Archive a session", "DELETE", _SESSION),
    Example("List schedules", "GET", "/schedules"),
    Example("Turn a schedule on or off", "PUT", "/schedules/guide:morning", {"enabled": False}),
    Example("Run a schedule now", "POST", "/schedules/guide:morning/run"),
    Example("List a schedule's runs", "GET", "/schedules/guide:morning/executions"),
    Example("Archive an agent", "DELETE", "/agents/guide"),
    Example(
        "Add a notify channel",
        "POST",
        "/notify-channels",
        {"name": "ops", "type": "webhook", "url": "https://hooks.example.com/ops", "generateSecret": True},
    ),
    Example("List notify channels", "GET", "/notify-channels"),
    Example("Get a notify channel", "GET", "/notify-channels/ops"),
    Example("Change a notify channel", "PUT", "/notify-channels/ops", {"getsInbox": True}),
    Example("Send a test notice", "POST", "/notify-channels/ops/test"),
    Example("Delete a notify channel", "DELETE", "/notify-channels/ops"),
    Example(
        "Add a provider",
        "POST",
        "/providers",
        {"name": "acme", "baseUrl": "https://api.example.com/v1", "apiKey": "YOUR_KEY", "isDefault": False},
    ),
    Example("List providers", "GET", "/providers"),
    Example("Get a provider", "GET", "/providers/acme"),
    Example("Change a provider", "PUT", "/providers/acme", {"description": "For tests"}),
    Example("Test a provider", "POST", "/providers/acme/test"),
    Example("List a provider's models", "GET", "/providers/acme/models"),
    Example("Delete a provider", "DELETE", "/providers/acme"),
    Example("Allow a site, a command or a folder", "POST", "/sandbox/whitelist/http", {"value": "example.com"}),
    Example("List what is allowed", "GET", "/sandbox/whitelist"),
    Example("Remove an entry", "DELETE", "/sandbox/whitelist/http?value=example.com"),
)
