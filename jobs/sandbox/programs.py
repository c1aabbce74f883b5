"""Checks every program that a command line starts against the SHELL whitelist."""

import contextlib
import functools
import posixpath
import shlex
from collections.abc import Collection, Iterator
from typing import Any

from jobs.sandbox import host_access
from webapp.core.tools.whitelist import Category, Refused
from webapp.infra.errors import Invalid
from webapp.infra.hosts import ANY

# Bash's own commands, apart from those that run others: eval, exec, source, command, builtin, trap and the like.
_BUILT_IN = frozenset(
    ": [ break cd continue echo exit false getopts kill let mapfile popd printf pushd pwd read readarray "  # noqa: SIM905
    "return set shift shopt test true type ulimit umask wait".split()
)
_IMPLIED_BY_BASH = frozenset({".", "source", "eval", "exec", "command", "time", "trap"})


def require_allowed_line(line: str, allowed: Collection[str]) -> None:
    if ANY in allowed:
        return
    tree = _parser().parse(line.encode())
    if tree.root_node.has_error:
        raise Invalid("That command could not be read as bash. Check its quotes, or put it in a script and run that.")
    nodes = list(_walk(tree.root_node))
    functions = {node.child_by_field_name("name").text.decode() for node in nodes if node.type == "function_definition"}
    names = [_literal_name(node) for node in nodes if node.type == "command_name"]
    require_allowed([name for name in names if name not in _BUILT_IN | functions], allowed)


def require_allowed(names: list[str], allowed: Collection[str]) -> None:
    if refused := [name for name in dict.fromkeys(names) if not _is_allowed(name, allowed)]:
        message = f"Nothing was run: {', '.join(refused)} is not among the allowed commands."
        raise Refused(message, Category.SHELL, *refused)


def _is_allowed(name: str, allowed: Collection[str]) -> bool:
    if ANY in allowed or name in allowed:
        return True
    folder, program = posixpath.split(posixpath.normpath(name))
    if folder in host_access.PATH:
        return program in allowed
    is_local_script = "/" in name and not name.startswith("/") and not folder.startswith("..")
    return "bash" in allowed and (is_local_script or name in _IMPLIED_BY_BASH)


def _literal_name(name: Any) -> str:
    text = name.text.decode()
    if not any(node.type.endswith(("expansion", "substitution", "ansi_c_string")) for node in _walk(name)):
        with contextlib.suppress(ValueError):
            return "".join(shlex.split(text))
    raise Invalid(f"Write the name of the program itself in place of {text[:80]}.")


def _walk(root: Any) -> Iterator[Any]:
    stack = [root]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.children)


@functools.cache
def _parser() -> Any:
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
