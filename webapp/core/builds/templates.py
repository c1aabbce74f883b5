"""The kinds of build. Each is a team of ordinary agent folders under `teams/`, copied into the new project."""

from pathlib import Path
from typing import Literal, NamedTuple

from webapp.core import files
from webapp.core.accounts.access import Actor
from webapp.core.agents import folders
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

TEAMS = Path(__file__).with_name("teams")

Need = Literal["shell", "packages", "search", "web"]


class Template(NamedTuple):
    label: str
    description: str
    agents: tuple[str, ...]  # the first one leads
    needs: tuple[Need, ...]
    commands: tuple[str, ...] = ()


TEMPLATES = {
    "fullstack-builder": Template(
        _("Website"),
        _("A working site, with a live preview."),
        ("site-builder", "site-reviewer"),
        ("shell", "packages"),
        ("node", "npm", "npx"),
    ),
    "bot-builder": Template(
        _("Chat bot"),
        _("A bot that is ready to run, with tests and instructions."),
        ("bot-developer", "bot-tester"),
        ("shell", "packages"),
        ("python3", "python", "pip", "node", "npm"),
    ),
    "content-machine": Template(
        _("Articles"), _("A set of finished, edited articles."), ("writer", "editor"), ("search", "web")
    ),
    "research-agent": Template(
        _("Research"), _("A checked report, with its sources."), ("researcher", "fact-checker"), ("search", "web")
    ),
}


def get(name: str) -> Template:
    if name in TEMPLATES:
        return TEMPLATES[name]
    message = _("There is no such template. Choose one of: %(names)s.", names=", ".join(TEMPLATES))
    raise Invalid(message, field="template", code="template_unknown")


def create_agents(actor: Actor, name: str) -> None:
    for agent in get(name).agents:
        folder = TEAMS / name / agent
        folders.create(actor, agent, {entry.path: files.read(folder, entry.path) for entry in files.walk(folder)})
