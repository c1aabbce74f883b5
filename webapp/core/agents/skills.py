"""Skills: `skills/*/SKILL.md` in an agent's folder. The model sees a list of them, and reads one when it needs it."""

import re
from collections.abc import Mapping

from webapp.core.agents import frontmatter
from webapp.infra.errors import Invalid
from webapp.infra.text import texts
from webapp.infra.text.i18n import _

MAX_SKILLS = 100
MAX_HEAD = 8_000
MAX_DESCRIPTION = 1_024

MANIFEST = re.compile(r"skills/([^/]+)/SKILL\.md", re.IGNORECASE)


def read(files: Mapping[str, bytes], wanted: list[str], notes: list[str]) -> list[dict[str, str]]:
    """List the folder's skills. `wanted` holds those that AGENT.md names. A missing or invalid skill adds a note."""
    paths = {match[1]: path for path in sorted(files) if (match := MANIFEST.fullmatch(path))}
    if len(paths) > MAX_SKILLS:
        raise Invalid(_("An agent can have %(limit)s skills at most.", limit=MAX_SKILLS))
    for name in wanted:
        if name not in paths:
            notes.append(_("The skill “%(name)s” is missing. Add it as skills/%(name)s/SKILL.md.", name=name))
    found = []
    for name, path in paths.items():
        try:
            found.append({"name": name, "description": _description(path, files[path]), "path": path})
        except Invalid as problem:
            notes.append(problem.message)
    return found


def initial_content(path: str) -> bytes:
    """Return the initial content of a new file: a template for a skill, and otherwise nothing."""
    if not MANIFEST.fullmatch(path):
        return b""
    return b"---\ndescription: Say here when to use this skill.\n---\n\nList its steps here.\n"


def _description(path: str, content: bytes) -> str:
    document = frontmatter.split(path, frontmatter.decode(path, content))
    if len(document.head) > MAX_HEAD:
        raise Invalid(_("The settings in %(path)s are over %(limit)s characters.", path=path, limit=MAX_HEAD))
    declared = {key.lower(): value for key, value in document.settings().items()}.get("description")
    description = declared if isinstance(declared, str) else document.body.strip().partition("\n")[0].lstrip("# ")
    if not description.strip():
        raise Invalid(_("%(path)s needs a description that says when to use the skill.", path=path))
    return texts.one_line(description)[:MAX_DESCRIPTION]
