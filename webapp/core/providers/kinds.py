"""The wire formats that a provider may speak."""

import ast
import functools

from webapp.infra.process.config import ROOT


@functools.cache
def available() -> dict[str, str]:
    """Map each kind to its title. Only workers import the wire modules, so the title is parsed from the docstring."""
    titles = {}
    for path in sorted((ROOT / "jobs" / "providers" / "wires").glob("[!_]*.py")):
        kind = path.stem.replace("_", "-")
        docstring = ast.get_docstring(ast.parse(path.read_bytes())) or kind
        titles[kind] = docstring.splitlines()[0].removesuffix(".")
    return titles
