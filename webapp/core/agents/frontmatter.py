"""Splits a Markdown file from the YAML at its top, and reads that YAML within limits.

Every scalar stays text, so `name: yes`, `model: 3.10` and `id: 007` mean what they look like.
"""

import contextlib
import copy
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from webapp.infra.db.columns import storable
from webapp.infra.errors import Invalid
from webapp.infra.text import texts
from webapp.infra.text.i18n import _

MAX_CHARACTERS = 64_000  # counted with every alias expanded
MAX_VALUES = 4_000  # counted with every alias expanded
MAX_DEPTH = 20

_OPENING = re.compile(r"\A[\s\ufeff]*-{3,}[^\S\n]*(?:\n|\Z)")
_CLOSING = re.compile(r"^(?:-{3,}|\.\.\.)[^\S\n]*$", re.MULTILINE)
_INDENTED_CLOSING = re.compile(r"^[^\S\n]+-{3,}[^\S\n]*$", re.MULTILINE)
_NULLS = {"", "~", "null", "Null", "NULL"}


class PlainScalar(str):
    """An unquoted YAML scalar, which stays unquoted when it is written back."""


@dataclass(slots=True)
class Node:
    """A YAML value and its position in the front matter."""

    value: Any
    start: int
    end: int
    children: list["Node"] = field(default_factory=list)  # a list's items, or a mapping's keys and values in turn
    block: bool = False  # a block-style collection, as opposed to flow style
    values: int = 1
    characters: int = 0
    depth: int = 0


@dataclass(frozen=True, slots=True)
class Document:
    """The parts concatenate to the text, with line ends normalized to `\\n`. Without front matter, it is all body."""

    path: str
    opening: str
    head: str
    closing: str
    body: str

    def tree(self) -> Node:
        return _Loader(self).load()

    def settings(self) -> dict[str, Any]:
        return copy.deepcopy(_settings_of(self))


@functools.lru_cache(maxsize=2)  # the agent form reads one text five times
def _settings_of(document: Document) -> dict[str, Any]:
    return document.tree().value


def decode(path: str, content: bytes) -> str:
    with contextlib.suppress(UnicodeDecodeError):
        if b"\0" not in content:
            return content.decode()
    raise Invalid(_("%(path)s is not UTF-8 text. Save it with the UTF-8 encoding and try again.", path=path))


def split(path: str, text: str) -> Document:
    text = texts.normalize_newlines(text)
    if not (opening := _OPENING.match(text)):
        return Document(path, "", "", "", text.removeprefix("\ufeff"))
    # An indented --- may be part of a long text value, so it closes the settings only when nothing else does.
    closing = _CLOSING.search(text, opening.end()) or _INDENTED_CLOSING.search(text, opening.end())
    if not closing:
        raise Invalid(_("The settings at the top of %(path)s never end. Add a line with --- after them.", path=path))
    return Document(path, opening[0], text[opening.end() : closing.start()], closing[0], text[closing.end() :])


class _Loader:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.anchors: dict[str, Node] = {}
        self.values = self.characters = 0

    def load(self) -> Node:
        from ruamel.yaml import YAML, YAMLError, events

        if len(self.document.head) > MAX_CHARACTERS:
            raise self._too_large_error()
        try:
            stream = YAML(typ="base", pure=True).parse(self.document.head)
            roots = [self._parse_node(event, stream, 0) for event in stream if isinstance(event, events.NodeEvent)]
        except (YAMLError, ValueError, OverflowError, AssertionError) as error:  # bad escapes and %YAML lines, too
            raise self._syntax_error(error) from None
        if not roots or roots[0].value is None:
            return Node({}, 0, 0, block=True)
        if len(roots) > 1 or not isinstance(roots[0].value, dict):
            raise self._error_at(roots[-1].start, _("Write each setting as a name, a colon, a space and its value."))
        return roots[0]

    def _parse_node(self, event: Any, stream: Iterator[Any], depth: int) -> Node:
        from ruamel.yaml import events

        node = Node(None, event.start_mark.index, event.end_mark.index)
        if isinstance(event, events.AliasEvent):
            if not (target := self.anchors.get(event.anchor)):
                raise self._error_at(node.start, _("Put quotes around a value that starts with *."))
            node.value, node.values, node.characters = target.value, target.values, target.characters
            node.depth = target.depth
            return self._check_limits(node, depth)
        if isinstance(event, events.ScalarEvent):
            node.value, node.characters = _scalar(event), len(event.value)
            self._check_limits(node, depth)
        else:
            self._check_limits(node, depth)
            is_list = isinstance(event, events.SequenceStartEvent)
            while not isinstance(inner := next(stream), events.CollectionEndEvent):
                child = self._parse_node(inner, stream, depth + 1)
                # The parser places an empty value at the next key, so move it back to the end of its own key.
                if child.start == child.end and node.children and not is_list:
                    child.start = child.end = node.children[-1].end
                node.children.append(child)
                node.values += child.values
                node.characters += child.characters
                node.depth = max(node.depth, child.depth + 1)
            node.block = not event.flow_style
            node.end = node.children[-1].end if node.block else inner.end_mark.index
            node.value = [child.value for child in node.children] if is_list else self._build_mapping(node.children)
        if event.anchor:
            self.anchors[event.anchor] = node
        elif event.tag and not str(event.tag).startswith("tag:yaml.org"):
            raise self._error_at(node.start, _("Put quotes around a value that starts with !."))
        return node

    def _build_mapping(self, children: list[Node]) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key, item in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key.value, str):
                raise self._error_at(key.start, _("A setting's name must be plain text."))
            if key.value[:1].isspace():  # such as the no-break spaces of text that was copied from a web page
                raise self._error_at(key.start, _("This line is indented with special spaces. Use ordinary ones."))
            if key.value in own:
                raise self._error_at(key.start, _("“%(name)s” is set twice. Keep one of them.", name=key.value))
            own[key.value] = item.value
        merged = own.pop("<<", [])
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, dict):
                raise self._error_at(children[0].start, _("Only a group of settings can follow <<."))
            own = source | own
        return own

    def _check_limits(self, node: Node, depth: int) -> Node:
        self.values += node.values
        self.characters += node.characters
        if self.values > MAX_VALUES or self.characters > MAX_CHARACTERS:
            raise self._too_large_error()
        if depth + node.depth > MAX_DEPTH:
            raise self._error_at(
                node.start, _("Settings may be nested %(limit)s levels deep at most.", limit=MAX_DEPTH)
            )
        return node

    def _too_large_error(self) -> Invalid:
        return Invalid(
            _(
                "The settings in %(path)s are too large. With aliases written out, they may hold %(values)s values "
                "and %(characters)s characters.",
                path=self.document.path,
                values=MAX_VALUES,
                characters=MAX_CHARACTERS,
            )
        )

    def _syntax_error(self, error: Exception) -> Invalid:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", None) or str(error)
        advice = _(
            "This is not valid YAML (%(problem)s). Indent with spaces, and put quotes around a value that holds "
            "a colon or starts with a symbol.",
            problem=storable(str(problem))[:120],
        )
        return self._error_at(mark.index if mark else getattr(error, "position", 0), advice)

    def _error_at(self, index: int, advice: str) -> Invalid:
        line = (self.document.opening + self.document.head[:index]).count("\n") + 1
        return Invalid(_("%(path)s, line %(line)s: %(advice)s", path=self.document.path, line=line, advice=advice))


def _scalar(event: Any) -> str | None:
    if event.style:
        return storable(texts.join_surrogates(event.value))
    return None if event.value in _NULLS else PlainScalar(event.value)
