"""Things that are made by the product's own operations. These functions run inside the installation."""

import random
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import func, select

from bench.scale.past import Size
from bench.scale.prose import Prose
from harness import seed
from harness.waiting import unique
from webapp.core import files
from webapp.core.accounts import invitations, keys, members, profile, users
from webapp.core.accounts.access import Actor, Right, Role
from webapp.core.agents import folders, roster
from webapp.core.builds import catalog, screenshots
from webapp.core.builds.tables import Screenshot
from webapp.core.chats import memory, personal, tasks
from webapp.core.chats.tasks import Source
from webapp.core.files.scopes import Scope
from webapp.core.inbox import access_requests
from webapp.core.notify import channels as notify_channels
from webapp.core.notify.base import Target
from webapp.core.providers import manage
from webapp.core.schedules import registry
from webapp.core.tools import secrets, whitelist
from webapp.core.tools.mcp import servers
from webapp.core.tools.mcp.connection import Connection
from webapp.core.tools.whitelist import Category
from webapp.core.usage import budgets, prices
from webapp.core.workspaces import intake, sessions, workspaces
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import Base

Ids = dict[str, Any]


def call(maker: Any, ids: Ids, *more: Any) -> Ids:
    return maker(members.actor_for(users.get_by_email(seed.EMAIL), ids["project_id"]), ids, *more)


def agent_text(prose: Prose, schedules: int) -> str:
    hour = (clock.to_datetime(clock.now()).hour + 12) % 24  # so that none fires while it is measured
    rows = [f"{{id: job{n}, cron: '{n} {hour} * * *', message: {prose.words(15)}}}" for n in range(schedules)]
    head = f"title: {prose.words(2).title()}\ndescription: {prose.words(15)}\nschedules: [{', '.join(rows)}]"
    return f"---\n{head}\ntools: [read_file, write_file, list_dir, save_memory]\n---\n\n{prose.words(300)}\n"


def staff(actor: Actor, ids: Ids, size: Size) -> Ids:
    """Agents with their schedules, people, a price, and a budget, which every model call is then checked against."""
    prose, password_hash = Prose(random.Random(2)), users.get_by_email(seed.EMAIL).password_hash
    for number in range(size.agents):
        folder = {"AGENT.md": agent_text(prose, size.schedules // size.agents), "notes.md": prose.answer()}
        folders.create(actor, f"agent-{number}", folder)
    with store.transaction():
        for number in range(size.users):
            user = users.User(email=f"person{number}@example.com", name=f"Person {number}", password_hash=password_hash)
            members.join(users.add(actor, user), actor.project_id, Role.MEMBER)
    prices.put(actor, "scripted", "plain", prices.Rates(input=1, output=4, backdated=True))
    budgets.set_for_project(actor, 100_000, None)
    whitelist.add(actor, Category.HTTP, urlsplit(ids["model"]).netloc)
    return {"name": "agent-0", "agent_md": agent_text(prose, 1)}


def furnish(actor: Actor, ids: Ids) -> Ids:
    """One of each small thing."""
    scope = Scope.workspace(actor.project_id, ids["long_id"])
    files.write(scope, "notes.md", b"# Notes\n\nSome words.\n")
    owner = catalog.get(ids["slug"]).build
    picture_id = screenshots.store_file(owner.project_id, b"\x89PNG\r\n\x1a\n")
    store.save(Screenshot(id=picture_id, project_id=owner.project_id, caption="The first page"))
    made = {"scope": scope.name, "sha": owner.head, "picture_id": picture_id}
    for maker in (key, server, request, invitation, person):
        made |= maker(actor, ids)
    return made | {"channel_name": notify_channel(actor, ids)["name"]}


def row_counts(_actor: Actor, _ids: Ids) -> Ids:
    counts = {
        name: store.first(select(func.count()).select_from(table)) for name, table in Base.metadata.tables.items()
    }
    return {name: count for name, count in sorted(counts.items()) if count > 20}


def agent(actor: Actor, ids: Ids) -> Ids:
    made = folders.create(actor, unique("agent"), {"AGENT.md": ids["agent_md"], "notes.md": "Some words."})
    return {"name": made.name, "schedule_id": registry.get_by_name(actor.project_id, f"{made.name}:job0").id}


def archived_agent(actor: Actor, ids: Ids) -> Ids:
    return {"agent_id": folders.archive(actor, agent(actor, ids)["name"]).id}


def workspace(actor: Actor, _ids: Ids) -> Ids:
    made = workspaces.create(actor, "Spare")
    files.write(made.scope, "notes.md", b"Some words.")
    return {"workspace_id": made.id, "scope": made.scope.name, "memory_id": memory.save(made.scope, "A fact").id}


def own_chat(actor: Actor, _ids: Ids) -> Ids:
    """The caller waits for its task."""
    channel = personal.new_channel(actor, roster.get_by_name(actor.project_id, "agent-0").id)
    return {"chat_id": channel.id, "task_id": intake.accept(actor, channel, "Hello", source=Source.PAGE).id}


def has_ended(_actor: Actor, _ids: Ids, task_id: str) -> Ids:
    return {"ended": True} if tasks.reload(task_id).last_event_id else {}


def session(actor: Actor, ids: Ids) -> Ids:
    return {"session_id": sessions.open_for_user(actor, ids["name"], unique("user"))}


def person(actor: Actor, _ids: Ids) -> Ids:
    user = seed.add_user(f"{unique('person')}@example.com", actor.project_id)
    return {"user_id": user.id, "email": user.email, "reset": _token(profile.password_link(actor, user))}


def invitation(actor: Actor, _ids: Ids) -> Ids:
    link = invitations.create(actor, Role.VIEWER)
    return {"invitation": _token(link), "invitation_id": invitations.list_open(actor)[0].id}


def key(actor: Actor, _ids: Ids) -> Ids:
    return {"key_id": keys.create(actor, "Spare", [Right.READ])[0].id}


def project(_actor: Actor, _ids: Ids) -> Ids:
    return {"project_id": seed.add_project("Spare")}


def provider(actor: Actor, ids: Ids) -> Ids:
    changes = manage.Changes(base_url=f"{ids['model']}/v1", default_model="plain")
    return {"name": manage.create(actor, unique("provider"), changes).name}


def price(actor: Actor, _ids: Ids) -> Ids:
    prices.put(actor, "scripted", model := unique("model"), prices.Rates(input=1, output=4))
    return {"priced": model}


def notify_channel(actor: Actor, ids: Ids) -> Ids:
    return {"name": notify_channels.create(actor, unique("hook"), Target("webhook", f"{ids['model']}/sink/"), "").name}


def secret(actor: Actor, _ids: Ids) -> Ids:
    secrets.save(actor, name := unique("S").replace("-", "_").upper(), "a secret value", "crewhall.test")
    return {"name": name}


def server(actor: Actor, _ids: Ids) -> Ids:
    return {"server_id": servers.add(actor, unique("server"), Connection(["true"]), on=False).id}


def request(actor: Actor, ids: Ids) -> Ids:
    site = f"{unique('site')}.test"
    return {"request_id": access_requests.ask(actor.project_id, ids["name"], [(Category.HTTP, site)])[0].id}


def allowed_site(actor: Actor, _ids: Ids) -> Ids:
    whitelist.add(actor, Category.HTTP, site := f"{unique('site')}.test")
    return {"site": site}


def build(_actor: Actor, _ids: Ids) -> Ids:
    owner = users.get_by_email(seed.EMAIL)
    return {"slug": catalog.create(owner, unique("Spare"), "Say done.", "content-machine", public=True).build.slug}


def _token(link: str) -> str:
    return link.partition("token=")[2]
