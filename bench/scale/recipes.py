"""What each route needs beyond its address. A route that is not named here is called without arguments.

Text is filled from the site's ids, and `{n}` is a word that is new each time. A route that then refuses the call fails
the benchmark, so a new route cannot go unmeasured without notice.
"""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from bench.scale import things
from bench.scale.site import Site
from bench.scale.things import Ids
from harness.seed import EMAIL, PASSWORD
from harness.waiting import unique
from webapp.core.accounts.access import Right


class Call(NamedTuple):
    note: str = ""
    at: Mapping[str, Any] = {}  # values for the address; those that it has no place for go into the query
    form: Mapping[str, Any] | None = None
    json: Mapping[str, Any] | None = None
    file: tuple[str, str, str] | None = None  # field, name and content
    headers: Mapping[str, str] = {}
    new: Callable[[Site], Ids] | None = None  # runs before each call, to create what the call consumes
    grows: str = ""  # what the response is expected to grow with


def created_by(maker: Any) -> Callable[[Site], Ids]:
    return lambda site: site.make(maker)


def as_new_user(site: Site) -> Ids:
    return {"headers": site.browser(site.make(things.person)["email"])}


def with_slug(site: Site) -> Ids:
    site.hall.http.post("/tokens", json=(claim := {"slug": unique("slug")}), headers=site.admin).raise_for_status()
    return claim


def for_endpoints(endpoints: str, *calls: Call) -> dict[str, tuple[Call, ...]]:
    return dict.fromkeys(endpoints.split(), calls)


LAST_MONTH = f"{datetime.now(UTC).replace(day=1) - timedelta(1):%Y-%m}"
LONG = {"workspace_id": "{long_id}"}
LONG_CHAT = LONG | {"channel": "work-group"}
PARTIAL = {"HX-Request": "true", "HX-Request-Type": "partial"}
PRICE = {"provider": "scripted", "model": "plain"}
NOTES, AGENT_NOTES = {"path": "notes.md"}, {"path": "agents/{name}/notes.md"}
HOOK, PROVIDER = {"name": "{channel_name}"}, {"name": "scripted"}
MESSAGE = {"content": "Hello"}
SCHEDULE = {"agent": "{name}", "message": "Report {n}", "cron": "0 8 1 1 *"}
CREDENTIALS = {"email": EMAIL, "password": PASSWORD}
AGENT, WORKSPACE, PERSON, BUILD = map(created_by, (things.agent, things.workspace, things.person, things.build))

SKIPPED = {
    **dict.fromkeys(("setup.index", "setup.complete"), "it exists only until the first account does"),
    **dict.fromkeys(("telegram.save", "telegram_link.invite"), "it needs Telegram"),
    **dict.fromkeys(("web_search.save", "web_search.try_out"), "it needs a search service"),
    **dict.fromkeys(
        ("oidc.begin_sign_in", "oidc.begin_joining", "oidc.begin_recovery", "oidc.begin_linking", "oidc.callback"),
        "it needs an OpenID Connect provider",
    ),
    **dict.fromkeys(("oidc_settings.save", "oidc_settings.turn_passwords_off"), "it needs an OpenID Connect provider"),
    **dict.fromkeys(("agents_api.generate", "agents.draft"), "it needs a model that can write an agent"),
    "build_controls.retry": "it needs a failed run, and then does what build_controls.start does",
}

READS = {
    **for_endpoints("agents_api.index workspace_api.tree agent_transfer.export", Call(grows="agents")),
    **for_endpoints("schedules.new usage.limits", Call(grows="agents, as choices")),
    **for_endpoints("oidc_settings.index", Call(grows="projects, as choices")),
    **for_endpoints("schedules_api.index", Call(grows="schedules")),
    **for_endpoints("tasks_api.list_workspaces", Call(grows="workspaces"), Call("a page", {"limit": 50})),
    **for_endpoints("usage.export", Call(at={"month": LAST_MONTH}, grows="model calls")),
    **for_endpoints("usage.index", Call(), Call("a whole month", {"month": LAST_MONTH})),
    **for_endpoints("workspaces.chat workspaces.settings tasks_api.get_workspace", Call(), Call("long chat", LONG)),
    **for_endpoints("workspaces.agent_chat", Call(at=LONG)),
    **for_endpoints("tasks_api.channel_logs tasks_stream.channel_stream tasks_api.pending_plans", Call(at=LONG_CHAT)),
    **for_endpoints(
        "tasks.index tasks_api.list_tasks", Call(), Call("failed", {"status": "failed"}), Call("long chat", LONG)
    ),
    **for_endpoints("plans.index tasks_api.list_plans", Call(), Call("past", {"state": "past"})),
    **for_endpoints("home.index", Call(), Call("a week", {"days": 7})),
    **for_endpoints("inbox.index", Call(), Call("one kind", {"kind": "access"})),
    **for_endpoints("audit.index admin_audit.index", Call(), Call("a rare kind", {"kind": "project"})),
    **for_endpoints("search.index", Call("a common word", {"q": "invoice"}), Call("no match", {"q": "xylophone"})),
    **for_endpoints("agents.index", Call(), Call("search", {"q": "agent"})),
    **for_endpoints(
        "jump.options", Call(), Call("a common word", {"q": "report"}), Call("no match", {"q": "xylophone"})
    ),
    **for_endpoints(
        "personal.show personal.edit_title personal.download personal.choose_workspace chats.new_version",
        Call(new=Site.own_chat),
    ),
    **for_endpoints("chats.names", Call(at={"q": "agent"})),
    **for_endpoints("chats.stream", Call(at={"after": 2**61})),
    **for_endpoints("chats.older", Call(at={"before": 2**61})),
    **for_endpoints("chats.details", Call(at={"event": "{event}"})),
    **for_endpoints("files.content files.preview files.page", Call(at=NOTES)),
    **for_endpoints("workspace_api.read agent_files.download", Call(at=AGENT_NOTES)),
    **for_endpoints("agent_files.browse", Call(), Call("agents", {"path": "agents"}), Call("a file", AGENT_NOTES)),
    **for_endpoints("sessions.show", Call(at={"id": "{session_id}"})),
    **for_endpoints("schedules_api.executions", Call(at={"name": "{schedule}"})),
    **for_endpoints("schedule_picker.preview", Call(at={"cron": "0 8 * * *", "zone": "UTC"})),
    **for_endpoints("notify.edit notify_api.show", Call(at=HOOK)),
    **for_endpoints("notify.new", Call(at={"kind": "webhook"})),
    **for_endpoints("providers.edit providers_api.show providers_api.models", Call(at=PROVIDER)),
    **for_endpoints("providers.new", Call(at={"preset": "ollama"})),
    **for_endpoints("prices.edit", Call(at=PRICE)),
    **for_endpoints("whitelist.asked", Call(at={"id": "{request_id}"}, headers=PARTIAL)),
    **for_endpoints("join.index", Call(at={"token": "{invitation}"})),
    **for_endpoints("auth.password", Call(at={"token": "{reset}"})),
    **for_endpoints("builds_api.show", Call("page"), Call("JSON", headers={"Accept": "application/json"})),
    **for_endpoints("build_record.files build_record.raw", Call(at={"path": "index.html"})),
    **for_endpoints("build_preview.serve", Call(at={"key": "site", "path": "index.html"})),
    **for_endpoints("static", Call(at={"filename": "vendor/lucide-1.94.0/icons.svg"})),
}

WRITES = {
    **for_endpoints("account.save", Call(form={"name": "admin"})),
    **for_endpoints(
        "account.change_password", Call(form={"current": PASSWORD, "password": PASSWORD * 2}, new=as_new_user)
    ),
    **for_endpoints("auth.logout members.leave", Call(new=as_new_user)),
    **for_endpoints("auth.submit_login", Call(form=CREDENTIALS)),
    **for_endpoints("auth_api.login", Call(json=CREDENTIALS)),
    **for_endpoints("auth.choose_password", Call(at={"token": "{reset}"}, form={"password": PASSWORD * 2}, new=PERSON)),
    **for_endpoints("join.accept", Call(at={"token": "{invitation}"})),
    **for_endpoints("key_exchange.exchange_key", Call(json={"key": "{secret}"})),
    **for_endpoints("admin.save", Call(form={"projects": "everyone", "builds": "everyone"})),
    **for_endpoints("users.add", Call(form={"email": "{n}@example.com"})),
    **for_endpoints("users.promote users.demote users.disable users.enable members.remove", Call(new=PERSON)),
    **for_endpoints("users.delete users.reset_password users.unlink", Call(new=PERSON)),
    **for_endpoints("users.save", Call(form={"email": "{n}@example.com", "name": "{n}"}, new=PERSON)),
    **for_endpoints("members.invite members.change_role", Call(form={"role": "viewer"}, new=PERSON)),
    **for_endpoints(
        "prices.delete", Call(at={"provider": "scripted", "model": "{priced}"}, new=created_by(things.price))
    ),
    **for_endpoints("members.cancel_invitation", Call(new=created_by(things.invitation))),
    **for_endpoints("keys.create keys.save", Call(form={"name": "{n}", "permissions": Right.READ})),
    **for_endpoints("keys.revoke keys.rotate", Call(new=created_by(things.key))),
    **for_endpoints(
        "projects.create project_settings.save workspaces.create workspaces.update", Call(form={"name": "Main"})
    ),
    **for_endpoints("project_settings.delete", Call(form={"confirmation": "Spare"}, new=created_by(things.project))),
    **for_endpoints("prices.change", Call(at=PRICE, form={"input": 1, "output": 4})),
    **for_endpoints("usage.set_limits", Call(form={"monthly": 100_000})),
    **for_endpoints("usage.set_agent_budget", Call(form={"agent": "{name}", "agent_monthly": 1000})),
    **for_endpoints(
        "providers.create providers.change",
        Call(at={"preset": "ollama"}, form={"name": "{n}", "base_url": "{model}/v1"}, new=created_by(things.provider)),
    ),
    **for_endpoints("providers_api.create", Call(json={"name": "{n}", "baseUrl": "{model}/v1"})),
    **for_endpoints(
        "providers.make_default providers.test providers_api.test providers_api.change", Call(at=PROVIDER, json={})
    ),
    **for_endpoints("providers.delete providers_api.delete", Call(new=created_by(things.provider))),
    **for_endpoints("agents.create", Call(form={"title": "{n}", "instructions": "Help."})),
    **for_endpoints("agents.save", Call(form={"title": "{n}", "instructions": "Help."}, new=AGENT)),
    **for_endpoints(
        "agents.try_new agents.try_changes", Call(form=MESSAGE | {"title": "Draft", "instructions": "Help."})
    ),
    **for_endpoints("agents.archive agents_api.archive schedules.delete agent_versions.restore", Call(new=AGENT)),
    **for_endpoints("agents.unarchive", Call(new=created_by(things.archived_agent))),
    **for_endpoints("agent_files.save", Call(at=NOTES, form={"content": "{n}"})),
    **for_endpoints("agent_files.add", Call(form={"path": "{n}.md"})),
    **for_endpoints("agent_files.delete", Call(at=NOTES, new=AGENT)),
    **for_endpoints("agent_transfer.upload", Call(file=("file", "AGENT.md", "---\nname: {n}\n---\nHelp."))),
    **for_endpoints(
        "agents_api.create tasks_api.create_workspace tasks_api.update_workspace", Call(json={"name": "{n}"})
    ),
    **for_endpoints("agents_api.update", Call(json={"agentMarkdown": "{agent_md}{n}"}, new=AGENT)),
    **for_endpoints("agents_api.save_files", Call(json={"files": {"AGENT.md": "{agent_md}{n}"}}, new=AGENT)),
    **for_endpoints("workspace_api.write", Call(json=AGENT_NOTES | {"content": "{n}"})),
    **for_endpoints("sessions_api.invoke sessions_api.send sessions_api.send_to_console", Call(json=MESSAGE)),
    **for_endpoints("sessions_api.create", Call(json={"profile": "{name}", "userId": "{n}"})),
    **for_endpoints("sessions_api.archive", Call(new=created_by(things.session))),
    **for_endpoints(
        "sessions.archive", Call(at={"id": "{session_id}"}, form={"archived": "1"}, new=created_by(things.session))
    ),
    **for_endpoints("schedules.create schedules.save", Call(form=SCHEDULE, new=AGENT)),
    **for_endpoints("schedules.switch", Call(new=AGENT)),
    **for_endpoints("schedules_api.switch", Call(at={"name": "{schedule}"}, json={"enabled": True}, grows="schedules")),
    **for_endpoints("schedules_api.run", Call(at={"name": "{schedule}"})),
    **for_endpoints("notify.create", Call(at={"kind": "webhook"}, form={"name": "{n}", "url": "{model}/sink/"})),
    **for_endpoints("notify.save", Call(at=HOOK, form={"url": "{model}/sink/"})),
    **for_endpoints("notify.test notify.allow notify_api.test notify_api.change", Call(at=HOOK, json={})),
    **for_endpoints("notify_api.create", Call(json={"name": "{n}", "type": "webhook", "url": "{model}/sink/"})),
    **for_endpoints("notify.delete notify_api.delete", Call(new=created_by(things.notify_channel))),
    **for_endpoints("secrets.save", Call(form={"name": "{n}", "value": "a secret value", "sites": "crewhall.test"})),
    **for_endpoints("secrets.delete", Call(new=created_by(things.secret))),
    **for_endpoints("whitelist.add", Call(at={"kind": "shell"}, form={"value": "{n}"})),
    **for_endpoints("whitelist.allow_site", Call(form={"value": "{n}.test"})),
    **for_endpoints(
        "whitelist.remove", Call(at={"kind": "http"}, form={"value": "{site}"}, new=created_by(things.allowed_site))
    ),
    **for_endpoints("whitelist_api.add", Call(at={"name": "http"}, json={"value": "{n}.test"})),
    **for_endpoints(
        "whitelist_api.remove", Call(at={"name": "http", "value": "{site}"}, new=created_by(things.allowed_site))
    ),
    **for_endpoints("whitelist.answer", Call(form={"allow": "true"}, new=created_by(things.request))),
    **for_endpoints("mcp.create mcp.save", Call(form={"name": "{n}", "url": "{model}/sink/"})),
    **for_endpoints("mcp.add_pasted", Call(form={"text": '{{"mcpServers": {{"{n}": {{"url": "{model}/sink/"}}}}}}'})),
    **for_endpoints("mcp.remove", Call(new=created_by(things.server))),
    **for_endpoints("personal.pin personal.delete chats.replace", Call(new=Site.own_chat)),
    **for_endpoints("personal.rename", Call(form={"title": "{n}"}, new=Site.own_chat)),
    **for_endpoints("personal.copy", Call(form=LONG, new=Site.own_chat)),
    **for_endpoints("chats.send", Call(form=MESSAGE)),
    **for_endpoints("tasks_api.create_task", Call(json=MESSAGE | LONG_CHAT)),
    **for_endpoints("chats.stop tasks_api.cancel_task", Call(new=Site.waiting_task)),
    **for_endpoints("chats.retry tasks_api.retry_task", Call(new=Site.failed_task)),
    **for_endpoints("chats.decide plans.correct", Call(form={"confirm": "true"}, new=Site.waiting_task)),
    **for_endpoints(
        "tasks_api.confirm_plan", Call(json={"confirm": True, "workspace_id": "{workspace_id}"}, new=Site.waiting_task)
    ),
    **for_endpoints("inbox.dismiss own_inbox.dismiss", Call(form={"through": 1})),
    **for_endpoints(
        "workspaces.archive workspaces.delete tasks_api.delete_workspace memory.remove", Call(new=WORKSPACE)
    ),
    **for_endpoints("memory.correct", Call(form={"text": "{n}"}, new=WORKSPACE)),
    **for_endpoints("files.upload", Call(file=("files", "{n}.md", "Some words."))),
    **for_endpoints("files.delete", Call(at=NOTES, new=WORKSPACE)),
    **for_endpoints("builds_api.claim_token", Call(json={"slug": "{n}"})),
    **for_endpoints(
        "builds.create",
        Call(form={"title": "{n}", "brief": "Say done.", "template": "content-machine", "visibility": "public"}),
    ),
    **for_endpoints(
        "builds_api.create",
        Call(
            json={"tokenSlug": "{slug}", "title": "{n}", "brief": "Say done.", "agentTemplate": "content-machine"},
            new=with_slug,
        ),
    ),
    **for_endpoints("builds_api.start build_controls.start build_controls.delete", Call(new=BUILD)),
    **for_endpoints("build_controls.save", Call(form={"visibility": "public"})),
}
