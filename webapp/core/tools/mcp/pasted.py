"""Reads the settings that people copy from a server's instructions or from another program: JSON or YAML."""

import re
from typing import Any, NamedTuple

from webapp.core.agents import frontmatter
from webapp.core.agents.section import matching_keys, normalize_key
from webapp.core.tools.mcp.connection import Connection, split_command
from webapp.infra.errors import Invalid
from webapp.infra.text import texts
from webapp.infra.text.i18n import _

_SERVER_LIST_KEYS = ("mcp_servers", "servers", "context_servers", "mcp")
_URL_KEYS = ("url", "server_url", "http_url", "base_url")
_TRANSPORTS = {"", "stdio", "local", "http", "streamablehttp", "remote", "sse"}
_FENCE = re.compile(r"^[ \t]*```\w*[ \t]*$", re.MULTILINE)
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*"?)|(?<![:\w/])(?://.*|/\*[\s\S]*?(?:\*/|\Z))')


class PastedServer(NamedTuple):
    name: str
    connection: Connection
    enabled: bool


def read(text: str) -> list[PastedServer]:
    if len(text) > frontmatter.MAX_CHARACTERS:
        raise Invalid(_("Use at most %(limit)s characters.", limit=frontmatter.MAX_CHARACTERS))
    text = _FENCE.sub("", texts.normalize_newlines(text).removeprefix("\ufeff").replace("\xa0", " "))
    if text.lstrip().startswith(("{", '"', "/")):
        text = _strict_json(text)
    found = [_parse_server(name, entry) for name, entry in _entries(_parse_settings(text))]
    if not found:
        raise Invalid(_("No server was found. The text should hold “mcpServers”, or a list named “servers”."))
    return found


def _strict_json(text: str) -> str:
    """Strip comments, which editors allow, and add the outer braces, which instructions often omit."""
    text = _STRING_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text).replace("\t", " ")
    return text if text.lstrip().startswith("{") else "{" + text + "}"


def _parse_settings(text: str) -> Any:
    # YAML reads JSON too, and this reader sets limits on size and aliases.
    return frontmatter.Document(_("the pasted text"), "", text, "", "").settings()


def _entries(settings: Any) -> list[tuple[Any, Any]]:
    if isinstance(settings, list):
        return [(_value(entry, "name") if isinstance(entry, dict) else "", entry) for entry in settings if entry]
    if not isinstance(settings, dict):
        return []
    if _is_server(settings):
        return [(_value(settings, "name"), settings)]
    if (inner := _value(settings, *_SERVER_LIST_KEYS)) and not _is_server(inner):
        return _entries(inner)
    return list(settings.items()) if any(map(_is_server, settings.values())) else []


def _is_server(entry: Any) -> bool:
    return isinstance(entry, dict) and isinstance(_value(entry, "command", *_URL_KEYS), str | list)


def _parse_server(name: Any, entry: Any) -> PastedServer:
    if not isinstance(name, str) or not name.strip():
        raise Invalid(_("Every server needs a name."))
    try:
        if not _is_server(entry):
            raise Invalid(_("A server needs either a command or an address."))
        if (transport := normalize_key(_text(entry, "type", "transport"))) not in _TRANSPORTS:
            raise Invalid(_("The transport must be stdio, http or sse."))
        connection = Connection(
            command=_command(entry),
            folder=_text(entry, "cwd"),
            env=_pairs(entry, "env", "environment"),
            url=_text(entry, *_URL_KEYS),
            headers=_pairs(entry, "headers"),
            sse=transport == "sse",
        ).checked()
        is_disabled = _text(entry, "disabled").lower() in ("true", "yes") or _text(entry, "enabled").lower() in (
            "false",
            "no",
        )
    except Invalid as problem:
        raise Invalid(_("Server “%(name)s”: %(why)s", name=name[:100], why=problem.message)) from None
    return PastedServer(str(name), connection, not is_disabled)


def _command(entry: dict[str, Any]) -> list[str]:
    command, arguments = _value(entry, "command") or [], _value(entry, "args", "arguments")
    if isinstance(command, str):  # when `args` is given, a path that contains spaces is a single argument
        command = (
            [command.strip()] if arguments is not None and "/" in command.split(" ")[0] else split_command(command)
        )
    words = [*command, *(split_command(arguments) if isinstance(arguments, str) else arguments or [])]
    if isinstance(arguments, dict) or not all(isinstance(word, str) for word in words):
        raise Invalid(_("“args” must be a list of words."))
    return [str(word) for word in words]


def _pairs(entry: dict[str, Any], *names: str) -> dict[str, str]:
    pairs = _value(entry, *names) or {}
    if not isinstance(pairs, dict) or any(isinstance(value, list | dict) for value in pairs.values()):
        raise Invalid(_("“%(name)s” must hold names with a text for each.", name=names[0]))
    return {str(name): str(value or "") for name, value in pairs.items()}


def _text(entry: dict[str, Any], *names: str) -> str:
    if isinstance(value := _value(entry, *names), list | dict):
        raise Invalid(_("“%(name)s” must be text.", name=names[0]))
    return str(value or "").strip()


def _value(settings: dict[str, Any], *names: str) -> Any:
    return next((settings[key] for key in matching_keys(settings, *names)), None)
