"""A sample project with realistic history. Model scripts are in the agents' instructions, so chats do not show them."""

import io
import json

import openpyxl

from harness.api import data
from harness.builds import RemoteBuild, write
from harness.model import call, script
from harness.person import Person
from harness.seed import EMAIL
from webapp.core import files
from webapp.core.accounts import invitations, members, profile, projects, users
from webapp.core.accounts.access import Actor, Role
from webapp.core.agents import folders
from webapp.core.chats import channels, memory
from webapp.core.chats.tasks import Source
from webapp.core.notify import channels as notify_channels
from webapp.core.notify.base import Target
from webapp.core.tools import secrets
from webapp.core.tools.mcp import servers
from webapp.core.tools.mcp.connection import Connection
from webapp.core.usage import prices
from webapp.core.workspaces import intake, workspaces

SHEET = "uploads/sales-q3.xlsx"
SALES = [("Region", "Target", "Sold"), ("North", 120_000, 134_500), ("South", 95_000, 81_200), ("West", 70_000, 71_900)]
FINDING = """**South** missed its target by $13,800. The other two regions beat theirs.

| Region | Target | Sold | Difference |
|---|--:|--:|--:|
| North | $120,000 | $134,500 | +12% |
| South | $95,000 | $81,200 | −15% |
| West | $70,000 | $71,900 | +3% |"""
PLAN = {
    "title": "A recovery brief for the South region",
    "steps": [{"title": "Write a one-page brief with three actions"}, {"title": "Post it to the team chat"}],
}
LONG_WORD = "reports/" + "quarterly_figures_" * 12
NOTES = f"# Notes\n\nSee {LONG_WORD}\n\n```python\nprint(sum(row.sold for row in rows))  # in dollars\n```\n"
SITE = (
    call("revise_plan", title="A bakery site", steps=[{"title": "Write the page"}]),
    write("index.html", '<!doctype html><html lang="en"><title>Bakery</title><h1>Fresh bread</h1>'),
    {"say": "The site is **ready**."},
)


def _owner(project_id):
    return members.actor_for(users.get_by_email(EMAIL), project_id)


def _add_agent(actor, name, title, description, tools, *steps, **more):
    head = {"name": name, "title": title, "description": description, "tools": tools, **more}
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in head.items())
    folders.save(actor, name, {"AGENT.md": f"---\n{lines}---\n\n{script(*steps, note=description)}\n"})


def _create_team(project_id):
    profile.change_profile(users.get_by_email(EMAIL), "You", None, None)
    actor = _owner(project_id)
    projects.change(actor, "Sales team", plan_mode=False)
    reading = (call("read_file", path=SHEET), {"say": FINDING})
    _add_agent(actor, "analyst", "Data analyst", "Answers questions about spreadsheets.", ["read_file"], *reading)
    writing = ({"propose_plan": PLAN}, write("brief.md", NOTES), {"say": "The brief is written."})
    _add_agent(actor, "writer", "Writer", "Drafts briefs.", ["write_file", "notify"], *writing, plan_mode=True)
    workspaces.create(actor, "Customer research")
    workspace, book, content = workspaces.create(actor, "Quarterly review"), openpyxl.Workbook(), io.BytesIO()
    for row in SALES:
        book.active.append(row)
    book.save(content)
    files.write(workspace.scope, SHEET, content.getvalue())
    return workspace.id


def _say(project_id, workspace_id, text, *attachments):
    place = channels.group(project_id, workspace_id)
    return {"task_id": intake.accept(_owner(project_id), place, text, source=Source.PAGE, attachments=attachments).id}


def group_chat(hall):
    """One agent has read a spreadsheet, and another waits for approval. Returns the workspace's id."""
    project = hall.main
    workspace = hall.inside(_create_team, project.id)
    hall.inside(_say, project.id, workspace, "@analyst Which regions missed their target?", SHEET)
    hall.inside(_say, project.id, workspace, "@writer Turn that into a brief for Monday’s meeting.")
    assert project.plans("work-group", workspace, wait=60)
    return workspace


def _add_resources(project_id, workspace_id, site):
    actor, scope = _owner(project_id), workspaces.get(Actor.system(project_id), workspace_id).scope
    morning = {"id": "morning", "name": "Morning digest", "cron": "0 8 * * MON-FRI", "message": "Send the digest."}
    news = (call("fetch_webpage", url=f"{site}/text"), write("digest.md", NOTES), {"say": NOTES})
    tools = ["fetch_webpage", "write_file", "notify"]
    _add_agent(actor, "digest", "News digest", "Sums up the news.", tools, *news, schedules=[morning])
    folders.save(actor, "digest", {"skills/tone/SKILL.md": "---\nname: tone\ndescription: Our tone.\n---\nBe brief."})
    notify_channels.create(actor, "Team chat", Target("webhook", f"{site}/sink/team"))
    secrets.save(actor, "CRM_TOKEN", "a-secret-value", "crm.example.com")
    servers.add(actor, "calendar", Connection(["true"]), on=False)
    memory.save(scope, f"The figures are kept at {LONG_WORD}")
    prices.put(actor, "scripted", "plain", prices.Rates(input=3, output=15))
    return [invitations.create(actor, Role.VIEWER, "Finance"), profile.password_link(actor, users.get_by_email(EMAIL))]


def everything(hall):
    """Something for every page to show. Returns the links that people are sent: an invitation, a reset, a build."""
    project, workspace = hall.main, group_chat(hall)
    build = RemoteBuild(hall, hall.sign_in(), *SITE)
    links = hall.inside(_add_resources, project.id, workspace, hall.model.url)
    data(project.v1.post("/schedules/morning/run"))
    data(project.v1.post("/agents/analyst/session/messages", json={"content": script({"say": NOTES})}))
    helper = project.agent("write_file", "fetch_webpage", name="helper")
    project.finish(project.send(helper.channel, script({"fail": 400}, note=LONG_WORD), workspace))
    refused = call("fetch_webpage", url=f"{hall.model.url}/text")
    project.ask(helper.channel, script(refused, write("notes.md", NOTES), {"say": NOTES}), workspace)
    careful = project.agent("write_file", name="careful", more="ask_first: [write_file]")
    project.send(careful.channel, script(write("notes.md", NOTES)), workspace)
    assert project.plans(careful.channel, workspace, wait=60)
    own = Person(hall, project, email=EMAIL).new_chat(helper)
    own.replace(own.ask(script(write("notes.md", NOTES), write("more.md", NOTES), {"say": NOTES})))
    own.settle()
    build.run()
    return [*links, build.path]
