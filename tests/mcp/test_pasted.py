import json
import random
import re

import pytest

from webapp.core.tools.mcp import catalogue, pasted
from webapp.core.tools.mcp.connection import Connection, read_pairs
from webapp.infra.errors import Invalid

FILES = {"command": "npx", "args": ["-y", "server-files", "/My Files"], "env": {"PORT": 80, "KEY": "a//b"}}
CLEAN = json.dumps({"mcpServers": {"files": FILES}}, indent=2)
EXPECTED = Connection(["npx", "-y", "server-files", "/My Files"], env={"PORT": "80", "KEY": "a//b"})


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        json.dumps({"mcpServers": {"files": FILES}}, separators=",:"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("  ", "\t"),
        CLEAN.replace("  ", "\xa0\xa0"),
        f"```json\n{CLEAN}\n```",
        "// Settings\n" + CLEAN.replace('"npx",', '"npx", /* or bunx */ // "quoted\n').replace('b"\n', 'b",\n'),
        f'"files": {json.dumps(FILES)},',
        json.dumps({"theme": "dark", "mcp": {"servers": {"files": FILES | {"type": "stdio"}}}}),
        "servers:\n- name: files\n  transport: STDIO\n  command: npx -y server-files '/My Files'\n"
        "  env: {PORT: 80, KEY: a//b}",
    ],
)
def test_settings_are_read_as_people_paste_them(text):
    assert pasted.read(text) == [("files", EXPECTED, True)]


def test_addresses_and_switches_are_read():
    listed = {
        "new": {"type": "streamable-http", "serverUrl": "https://x.example/mcp", "headers": {"X-Key": "k"}},
        "old": {"url": "https://x.example/sse", "disabled": True},
        "spaced": {"command": "/opt/My Tools/server", "args": []},
    }
    assert pasted.read(json.dumps({"servers": listed})) == [
        ("new", Connection(url="https://x.example/mcp", headers={"X-Key": "k"}), True),
        ("old", Connection(url="https://x.example/sse", sse=True), False),
        ("spaced", Connection(["/opt/My Tools/server"]), True),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"mcpServers": {}}', "No server"),
        ('{"mcpServers": {\n"a": {"command": "x"}\n"b": {}}}', "line 3"),
        ('{"command": "x"}', "needs a name"),
        ('{"mcpServers": {"a": {"command": "x"}, "b": {"args": []}}}', "“b”: A server needs either"),
        ('{"a": {"type": "websocket", "url": "ws://x.example"}}', "transport"),
        ('{"a": {"command": "x", "env": ["A=1"]}}', "“env”"),
        ('{"a": {"command": "x", "args": 5, "url": "https://x.example"}}', "either"),
        ('{"a": {"url": "https://x.example", "headers": {"A": "1\\nB: 2"}}}', "“A”"),
        ("x" * 70_000, "at most"),
    ],
)
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(Invalid, match=cause):
        pasted.read(text)


def test_damaged_text_is_read_or_refused():
    chance, outcomes = random.Random(5), set()
    for _round in range(300):
        words = re.findall(r'"[^"]*"|\S', CLEAN)
        words[chance.randrange(len(words))] = chance.choice(["", "null", "[]", "{}", "[[1]]", '"url"', '"name"', "/*"])
        try:
            outcomes.add(bool(pasted.read(" ".join(words))))
        except Invalid:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_masked_values_are_kept_but_never_follow_the_address_to_another_host():
    whole = Connection(url="https://x.example/mcp?key=abc", headers={"Authorization": "Bearer abc", "B": "${TOKEN}"})
    shown = whole.masked()
    assert (shown.url, shown.headers) == ("https://x.example/****", {"Authorization": "****", "B": "${TOKEN}"})
    assert shown.unmasked(whole) == whole
    with pytest.raises(Invalid, match="Authorization again"):
        Connection(url="https://y.example/mcp", headers=shown.headers).unmasked(whole)


def test_pairs_are_read_in_both_spellings():
    assert read_pairs('export A="x=1"\n\nX-Key: b:c', "env") == {"A": "x=1", "X-Key": "b:c"}


def test_tool_names_are_legal_and_distinct():
    chance, pieces = random.Random(6), ["a", "A", "_", "__", ".", " ", "-", "1", "天", "x" * 40]
    words = sorted({"".join(chance.choices(pieces, k=chance.randint(1, 4))) for _round in range(150)})
    names = [catalogue.tool_name(server, tool) for server in words for tool in words]
    assert len(set(names)) == len(names) and all(
        re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name, re.ASCII) for name in names
    )
    assert catalogue.tool_name("github", "create_issue") == "github__create_issue"
