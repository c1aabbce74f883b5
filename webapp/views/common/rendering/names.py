"""What people call agents, tools and workspaces, where rows hold only their code names."""

from collections.abc import Iterable
from typing import Any

from flask import Flask, g

from webapp.core.agents import roster
from webapp.core.tools import tool_list
from webapp.infra.text.i18n import _, translate


def agent_titles(rows: Iterable[Any]) -> dict[str, str]:
    """By name, for rows that have an `agent_name`."""
    return roster.titles(g.project.id, (row.agent_name for row in rows))


def tool_label(name: str) -> str:
    if "tool_labels" not in g:
        g.tool_labels = tool_list.labels()
    return translate(g.tool_labels.get(name, name))


def tool_labels(names: Iterable[str]) -> str:
    return " · ".join(dict.fromkeys(map(tool_label, names)))


def side_effects_warning(tools: list[str]) -> str:
    return translate(
        _("This undoes nothing that was already done, and may do it again: %(tools)s", tools=tool_labels(tools))
    )


def plan_title(plan: dict[str, Any]) -> str:
    """Of a plan as the tasks API gives it. A tool that asks first makes one under its own name."""
    tool = plan["items"][0]["expected_skill"]
    return translate(_("Permission to use a tool: %(tool)s", tool=tool_label(tool))) if tool else plan["title"]


def workspace_name(workspace: Any) -> str:
    """A workspace that came through the API may have no name."""
    name, id_ = (workspace["name"], workspace["id"]) if isinstance(workspace, dict) else (workspace.name, workspace.id)
    return name or translate(_("Workspace %(id)s", id=id_[:8]))


def init_app(app: Flask) -> None:
    app.jinja_env.filters.update(
        plan_title=plan_title, tool_label=tool_label, tool_labels=tool_labels, workspace_name=workspace_name
    )
    app.jinja_env.globals.update(agent_titles=agent_titles, side_effects_warning=side_effects_warning)
