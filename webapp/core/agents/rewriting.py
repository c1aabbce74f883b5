"""Edits the settings of an AGENT.md in place, preserving comments and the formatting of unchanged values."""

import copy
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from webapp.core.agents import frontmatter, parse
from webapp.core.agents.frontmatter import Node, PlainScalar
from webapp.core.agents.paths import MAIN
from webapp.infra.db.columns import storable
from webapp.infra.errors import Invalid
from webapp.infra.text import texts
from webapp.infra.text.i18n import _

_NEEDS_NO_QUOTES = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[^\W\d][\w./ -]*(?<! )")
_SAFE_PLAIN_SCALAR = re.compile(r"[\w.+-]*\w")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def rewrite(content: bytes, edit: Callable[[dict[str, Any]], object], body: str | None = None) -> bytes:
    """`edit` changes a copy of the settings. `body`, if given, replaces the instructions below them."""
    document = parse.parse_document(content)
    tree = document.tree()
    edit(wanted := copy.deepcopy(tree.value))
    wanted = _as_parsed(wanted)
    if wanted == tree.value and body is None:
        return content
    head = _FrontMatterRewriter(document.head).rewrite_root(tree, wanted)
    rest = document.body if document.opening else f"\n\n{document.body}"
    if body is not None:
        rest = f"\n\n{texts.normalize_newlines(storable(body)).strip()}\n"
    text = (document.opening or "---\n") + head + (document.closing or "---") + rest
    if frontmatter.split(MAIN, text).settings() != wanted:  # such as a value that an alias repeats elsewhere
        raise Invalid(_("This AGENT.md is written in a way that the form cannot change. Edit it on the Files tab."))
    return (text.replace("\n", "\r\n") if b"\r\n" in content else text).encode()


def compose(settings: dict[str, Any], body: str) -> bytes:
    """A new AGENT.md."""
    return rewrite(b"---\n---\n", lambda empty: empty.update(settings), body)


def _as_parsed(value: Any) -> Any:
    """Convert a value to the form that the front matter parser would return, so that the two can be compared."""
    if isinstance(value, dict):
        return {key: _as_parsed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_parsed(item) for item in value]
    if isinstance(value, int | float):
        return PlainScalar(json.dumps(value))
    return value if value is None or isinstance(value, PlainScalar) else storable(value)


class _FrontMatterRewriter:
    """Rewrites front matter.

    Each rewrite method returns the new text from `start` to the end of a value's last line.
    """

    def __init__(self, text: str) -> None:
        self.text = text

    def rewrite_root(self, root: Node, wanted: dict[str, Any]) -> str:
        if root.value == wanted:
            return self.text
        if root.block and root.children:
            return self._rewrite_mapping(root, wanted, 0) + self.text[self._line_end(root) :]
        return self._extract_comments([root], 0, len(self.text), "") + _dump_block(wanted, "")

    def _rewrite_mapping(self, node: Node, wanted: dict[str, Any], start: int) -> str:
        indent, parts = self._indent(node.children[0].start), []
        keys = node.children[::2]
        for key, item in zip(keys, node.children[1::2], strict=True):
            end = self._line_end(item)
            if key.value == "<<":
                parts.append(self.text[start:end])
            elif key.value not in wanted:
                parts.append(self._replace_entry([key, item], start, key.start, ""))
            elif (kept := self._rewrite_in_place(item, wanted[key.value], start, self._line_end(key))) is not None:
                parts.append(kept)
            else:
                parts.append(
                    self._replace_entry(
                        [key, item], start, key.start, _dump_block({key.value: wanted[key.value]}, indent)
                    )
                )
            start = end
        own = {key.value for key in keys}
        added = {key: item for key, item in wanted.items() if key not in own and node.value.get(key, ...) != item}
        return "".join(parts) + _dump_block(added, indent)

    def _rewrite_list(self, node: Node, wanted: list[Any], start: int) -> str:
        indent, parts, position = self._indent(self._dash_index(node.children[0])), [], 0
        for item in node.children:
            while item.value in wanted[position + 1 :] and item.value != wanted[position]:
                parts.append(_dump_block([wanted[position]], indent))
                position += 1
            later = [other.value for other in node.children if other.start > item.start]
            if position == len(wanted) or (wanted[position] != item.value and wanted[position] in later):
                parts.append(self._replace_entry([item], start, self._dash_index(item), ""))
            else:
                kept = self._rewrite_in_place(item, wanted[position], start, start)
                parts.append(
                    kept
                    or self._replace_entry(
                        [item], start, self._dash_index(item), _dump_block([wanted[position]], indent)
                    )
                )
                position += 1
            start = self._line_end(item)
        return "".join(parts) + _dump_block(wanted[position:], indent)

    def _rewrite_in_place(self, node: Node, wanted: Any, start: int, inner_start: int) -> str | None:
        """Rewrite a value within its existing layout. Returns None if its shape changes and it must be replaced."""
        end = self._line_end(node)
        if node.value == wanted:
            return self.text[start:end]
        if node.block and wanted and type(wanted) is type(node.value):
            change: Any = self._rewrite_mapping if isinstance(wanted, dict) else self._rewrite_list
            return self.text[start:inner_start] + change(node, wanted, inner_start)
        if (
            node.start < node.end
            and "\n" not in self.text[node.start : node.end]
            and not node.block
            and _is_flat(wanted)
        ):
            return self.text[start : node.start] + _dump_inline(wanted) + self.text[node.end : end]
        return None

    def _replace_entry(self, nodes: list[Node], start: int, entry_start: int, lines: str) -> str:
        """Replace an entry with `lines`, keeping the old entry's comments above it."""
        lead, indent = self.text[start:entry_start], self._indent(entry_start)
        lines = self._extract_comments(nodes, entry_start, self._line_end(nodes[-1]), indent) + lines
        return lead + lines.removeprefix(indent) if lines else re.sub(r"-\Z", "-\n", lead.rstrip(" "))

    def _extract_comments(self, nodes: list[Node], start: int, end: int, indent: str) -> str:
        gaps = []
        for leaf in _leaves(nodes):
            gaps.append(self.text[start : leaf.start])
            start = leaf.end
        between = "\n".join([*gaps, self.text[start:end]])
        return "".join(f"{indent}{comment}\n" for comment in re.findall("#.*", between))

    def _dash_index(self, item: Node) -> int:
        return self.text.rfind("-", 0, item.start)

    def _indent(self, index: int) -> str:
        return " " * (index - self.text.rfind("\n", 0, index) - 1)

    def _line_end(self, node: Node) -> int:
        return self.text.index("\n", node.end - 1) + 1


def _leaves(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield from _leaves(node.children) if node.children else [node]


def _is_flat(value: Any) -> bool:
    if isinstance(value, list):
        return not any(isinstance(item, list | dict) for item in value)
    return not (value and isinstance(value, dict))


def _dump_block(value: dict[str, Any] | list[Any], indent: str) -> str:
    deeper = indent + "  "
    if isinstance(value, dict):
        entries = ((f"{_dump_inline(key)}:", item) for key, item in value.items())
        return "".join(
            f"{indent}{label} {_dump_inline(item)}\n"
            if _is_flat(item)
            else f"{indent}{label}\n{_dump_block(item, deeper)}"
            for label, item in entries
        )
    return "".join(
        f"{indent}- {_dump_inline(item)}\n" if _is_flat(item) else f"{indent}- {_dump_block(item, deeper).lstrip()}"
        for item in value
    )


def _dump_inline(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_dump_inline, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    if _NEEDS_NO_QUOTES.fullmatch(value) or (isinstance(value, PlainScalar) and _SAFE_PLAIN_SCALAR.fullmatch(value)):
        return value
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))
