"""The wire formats that a provider may speak."""

import ast
import functools

from webapp.infra.process.config import ROOT


@functools.cache
def available() -> dict[str, str]:
    """The title of each kind. Only workers import a format, so this reads the first line of its docstring."""
    titles = {}
    for path in sorted((ROOT / "jobs" / "providers" / "wires").glob("[!_]*.py")):
        kind = path.stem.replace("_", "-")
        docstring = ast.get_docstring(ast.parse(path.read_bytes())) or kind
        titles[kind] = docstring.splitlines()[0].removesuffix(".")
    return titles
