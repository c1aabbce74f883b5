"""What each route needs beyond its address. A route that is not named here is called bare.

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
    new: Callable[[Site], Ids] | None = None  # makes, before each call, what the call uses up
    grows: str = ""  # what it returns more of at the larger size, by contract


def made(maker: Any) -> Callable[[Site], Ids]:
    return lambda site: site.make(maker)


def as_newcomer(site: Site) -> Ids:
    return {"headers": site.browser(site.make(things.person)["email"])}


def with_slug(site: Site) -> Ids:
    site.hall.http.post("/tokens", json=(claim := {"slug": unique("slug")}), headers=site.admin).raise_for_status()
    return claim


def each(endpoints: str, *calls: Call) -> dict[str, tuple[Call, ...]]:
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
AGENT, WORKSPACE, PERSON, BUILD = map(made, (things.agent, things.workspace, things.person, things.build))

SKIPPED = {
    **dict.fromkeys(("setup.index", "setup.complete"), "it exists only until the first account does"),
    **dict.fromkeys(("telegram.save", "telegram_link.invite"), "it needs Telegram"),
    **dict.fromkeys(("web_search.save", "web_search.try_out"), "it needs a search service"),
    **dict.fromkeys(("agents_api.generate", "agents.draft"), "it needs a model that can write an agent"),
}

READS = {
    **each("agents_api.index workspace_api.tree agent_transfer.export", Call(grows="agents")),
    **each("schedules.new usage.limits", Call(grows="agents, as choices")),
    **each("schedules_api.index", Call(grows="schedules")),
    **each("tasks_api.list_workspaces", Call(grows="workspaces"), Call("a page", {"limit": 50})),
    **each("usage.export", Call(at={"month": LAST_MONTH}, grows="model calls")),
    **each("usage.index", Call(), Call("a whole month", {"month": LAST_MONTH})),
    **each("workspaces.chat workspaces.settings tasks_api.get_workspace", Call(), Call("long chat", LONG)),
    **each("workspaces.private", Call(at=LONG)),
    **each("tasks_api.channel_logs tasks_api.channel_stream tasks_api.pending_plans", Call(at=LONG_CHAT)),
    **each("tasks.index tasks_api.list_tasks", Call(), Call("failed", {"status": "failed"}), Call("long chat", LONG)),
    **each("plans.index tasks_api.list_plans", Call(), Call("past", {"state": "past"})),
    **each("home.index", Call(), Call("a week", {"days": 7})),
    **each("inbox.index", Call(), Call("one kind", {"kind": "access"})),
    **each("audit.index admin.audit", Call(), Call("a rare kind", {"kind": "project"})),
    **each("search.index", Call("a common word", {"q": "invoice"}), Call("no match", {"q": "xylophone"})),
    **each("agents.index", Call(), Call("search", {"q": "agent"})),
    **each("jump.options", Call(), Call("a common word", {"q": "report"}), Call("no match", {"q": "xylophone"})),
    **each("chats.names", Call(at={"q": "agent"})),
    **each("chats.stream", Call(at={"after": 2**61})),
    **each("chats.older", Call(at={"before": 2**61})),
    **each("chats.details", Call(at={"event": "{event}"})),
    **each("files.content files.preview", Call(at=NOTES)),
    **each("workspace_api.read agent_files.download", Call(at=AGENT_NOTES)),
    **each("agent_files.browse", Call(), Call("agents", {"path": "agents"}), Call("a file", AGENT_NOTES)),
    **each("sessions.show", Call(at={"id": "{session_id}"})),
    **each("schedules_api.executions", Call(at={"name": "{schedule}"})),
    **each("schedule_picker.preview", Call(at={"cron": "0 8 * * *", "zone": "UTC"})),
    **each("notify.edit notify_api.show", Call(at=HOOK)),
    **each("notify.new", Call(at={"kind": "webhook"})),
    **each("providers.edit providers_api.show providers_api.models", Call(at=PROVIDER)),
    **each("providers.new", Call(at={"preset": "ollama"})),
    **each("prices.edit", Call(at=PRICE)),
    **each("whitelist.asked", Call(at={"id": "{request_id}"}, headers=PARTIAL)),
    **each("join.index", Call(at={"token": "{invitation}"})),
    **each("auth.password", Call(at={"token": "{reset}"})),
    **each("builds_api.show", Call("page"), Call("JSON", headers={"Accept": "application/json"})),
    **each("build_record.files build_record.raw", Call(at={"path": "index.html"})),
    **each("build_preview.serve", Call(at={"key": "site", "path": "index.html"})),
    **each("static", Call(at={"filename": "vendor/lucide-1.94.0/icons.svg"})),
}

WRITES = {
    **each("account.save", Call(form={"name": "admin"})),
    **each("account.change_password", Call(form={"current": PASSWORD, "password": PASSWORD * 2}, new=as_newcomer)),
    **each("auth.logout members.leave", Call(new=as_newcomer)),
    **each("auth.submit_login", Call(form=CREDENTIALS)),
    **each("auth_api.login", Call(json=CREDENTIALS)),
    **each("auth.choose_password", Call(at={"token": "{reset}"}, form={"password": PASSWORD * 2}, new=PERSON)),
    **each("join.accept", Call(at={"token": "{invitation}"})),
    **each("key_exchange.exchange_key", Call(json={"key": "{secret}"})),
    **each("admin.save", Call(form={"projects": "everyone", "builds": "everyone"})),
    **each("users.add", Call(form={"email": "{n}@example.com"})),
    **each("users.promote users.demote users.disable users.enable members.remove", Call(new=PERSON)),
    **each("members.invite members.change_role", Call(form={"role": "viewer"})),
    **each("members.cancel_invitation", Call(new=made(things.invitation))),
    **each("keys.create keys.save", Call(form={"name": "{n}", "permissions": Right.READ})),
    **each("keys.revoke keys.rotate", Call(new=made(things.key))),
    **each("projects.create project_settings.save workspaces.create workspaces.update", Call(form={"name": "Main"})),
    **each("project_settings.delete", Call(form={"confirmation": "Spare"}, new=made(things.project))),
    **each("prices.change", Call(at=PRICE, form={"input": 1, "output": 4})),
    **each("usage.set_limits", Call(form={"monthly": 100_000})),
    **each("usage.set_agent_budget", Call(form={"agent": "{name}", "agent_monthly": 1000})),
    **each(
        "providers.create providers.change",
        Call(at={"preset": "ollama"}, form={"name": "{n}", "base_url": "{model}/v1"}, new=made(things.provider)),
    ),
    **each("providers_api.create", Call(json={"name": "{n}", "baseUrl": "{model}/v1"})),
    **each("providers.make_default providers.test providers_api.test providers_api.change", Call(at=PROVIDER, json={})),
    **each("providers.delete providers_api.delete", Call(new=made(things.provider))),
    **each("agents.create", Call(form={"title": "{n}", "instructions": "Help."})),
    **each("agents.save", Call(form={"title": "{n}", "instructions": "Help."}, new=AGENT)),
    **each("agents.archive agents_api.archive schedules.delete agent_versions.restore", Call(new=AGENT)),
    **each("agents.unarchive", Call(new=made(things.archived_agent))),
    **each("agent_files.save", Call(at=NOTES, form={"content": "{n}"})),
    **each("agent_files.add", Call(form={"path": "{n}.md"})),
    **each("agent_files.delete", Call(at=NOTES, new=AGENT)),
    **each("agent_transfer.upload", Call(file=("file", "AGENT.md", "---\nname: {n}\n---\nHelp."))),
    **each("agents_api.create tasks_api.create_workspace tasks_api.update_workspace", Call(json={"name": "{n}"})),
    **each("agents_api.update", Call(json={"agentMarkdown": "{agent_md}{n}"}, new=AGENT)),
    **each("agents_api.save_files", Call(json={"files": {"AGENT.md": "{agent_md}{n}"}}, new=AGENT)),
    **each("workspace_api.write", Call(json=AGENT_NOTES | {"content": "{n}"})),
    **each("sessions_api.invoke sessions_api.send sessions_api.send_to_console", Call(json=MESSAGE)),
    **each("sessions_api.create", Call(json={"profile": "{name}", "userId": "{n}"})),
    **each("sessions_api.archive", Call(new=made(things.session))),
    **each("sessions.archive", Call(at={"id": "{session_id}"}, form={"archived": "1"}, new=made(things.session))),
    **each("schedules.create schedules.save", Call(form=SCHEDULE, new=AGENT)),
    **each("schedules.switch", Call(new=AGENT)),
    **each("schedules_api.switch", Call(at={"name": "{schedule}"}, json={"enabled": True}, grows="schedules")),
    **each("schedules_api.run", Call(at={"name": "{schedule}"})),
    **each("notify.create", Call(at={"kind": "webhook"}, form={"name": "{n}", "url": "{model}/sink/"})),
    **each("notify.save", Call(at=HOOK, form={"url": "{model}/sink/"})),
    **each("notify.test notify.allow notify_api.test notify_api.change", Call(at=HOOK, json={})),
    **each("notify_api.create", Call(json={"name": "{n}", "type": "webhook", "url": "{model}/sink/"})),
    **each("notify.delete notify_api.delete", Call(new=made(things.notify_channel))),
    **each("secrets.save", Call(form={"name": "{n}", "value": "a secret value", "sites": "crewhall.test"})),
    **each("secrets.delete", Call(new=made(things.secret))),
    **each("whitelist.add", Call(at={"kind": "shell"}, form={"value": "{n}"})),
    **each("whitelist.allow_site", Call(form={"value": "{n}.test"})),
    **each("whitelist.remove", Call(at={"kind": "http"}, form={"value": "{site}"}, new=made(things.allowed_site))),
    **each("whitelist_api.add", Call(at={"name": "http"}, json={"value": "{n}.test"})),
    **each("whitelist_api.remove", Call(at={"name": "http", "value": "{site}"}, new=made(things.allowed_site))),
    **each("whitelist.answer", Call(form={"allow": "true"}, new=made(things.request))),
    **each("mcp.create mcp.save", Call(form={"name": "{n}", "url": "{model}/sink/"})),
    **each("mcp.add_pasted", Call(form={"text": '{{"mcpServers": {{"{n}": {{"url": "{model}/sink/"}}}}}}'})),
    **each("mcp.remove", Call(new=made(things.server))),
    **each("chats.send", Call(form=MESSAGE)),
    **each("tasks_api.create_task", Call(json=MESSAGE | LONG_CHAT)),
    **each("chats.stop tasks_api.cancel_task", Call(new=Site.waiting_task)),
    **each("chats.retry tasks_api.retry_task", Call(new=Site.failed_task)),
    **each("chats.decide", Call(form={"confirm": "true"}, new=Site.waiting_task)),
    **each(
        "tasks_api.confirm_plan", Call(json={"confirm": True, "workspace_id": "{workspace_id}"}, new=Site.waiting_task)
    ),
    **each("inbox.dismiss own_inbox.dismiss", Call(form={"through": 1})),
    **each("workspaces.archive workspaces.delete tasks_api.delete_workspace memory.remove", Call(new=WORKSPACE)),
    **each("memory.correct", Call(form={"text": "{n}"}, new=WORKSPACE)),
    **each("files.upload", Call(file=("files", "{n}.md", "Some words."))),
    **each("files.delete", Call(at=NOTES, new=WORKSPACE)),
    **each("builds_api.claim_token", Call(json={"slug": "{n}"})),
    **each(
        "builds.create",
        Call(form={"title": "{n}", "brief": "Say done.", "template": "content-machine", "visibility": "public"}),
    ),
    **each(
        "builds_api.create",
        Call(
            json={"tokenSlug": "{slug}", "title": "{n}", "brief": "Say done.", "agentTemplate": "content-machine"},
            new=with_slug,
        ),
    ),
    **each("builds_api.start build_controls.start build_controls.delete", Call(new=BUILD)),
    **each("build_controls.save", Call(form={"visibility": "public"})),
}
