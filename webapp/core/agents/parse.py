"""Parses an agent's files into its profile, warnings and errors."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from webapp.core.agents import frontmatter, people, skills, timetable
from webapp.core.agents.paths import MAIN
from webapp.core.agents.profile import PLACEHOLDER, Profile
from webapp.core.agents.section import Section, entries
from webapp.infra.errors import Invalid
from webapp.infra.text import texts
from webapp.infra.text.i18n import _

MAX_MAIN_BYTES = 256_000
MAX_BOOTSTRAP_BYTES = 256_000
MAX_TITLE = 200
TOOLS = ("tools", "allowed_tools")

_MISPLACED_SETTING = re.compile(r"^\W{0,8}(name|provider|tools|schedules)[\"']? ?[:=]", re.MULTILINE | re.IGNORECASE)
_PERSONA = ("name", "role", "traits", "tone", "values", "boundaries", "sample_style")
_INLINE_KINDS = ("feishu", "wecom", "dingtalk", "slack", "discord")
_LIMITS = {  # profile field: (accepted keys, minimum, maximum)
    "max_steps": (("max_iterations", "max_steps"), 1, 1_000),
    "max_seconds": (("max_seconds",), 1, 86_400),
    "max_history_turns": (("max_history_turns",), 0, 10_000),
}


@dataclass(slots=True)
class Parsed:
    profile: Profile
    body: str
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # errors that block a save; an import only reports them
    secrets: list[str] = field(default_factory=list)


def too_long_error() -> Invalid:
    return Invalid(
        _("AGENT.md is over %(limit)s KB. Move long material to another file.", limit=MAX_MAIN_BYTES // 1000)
    )


def parse_document(content: bytes) -> frontmatter.Document:
    if len(content) > MAX_MAIN_BYTES:
        raise too_long_error()
    document = frontmatter.split(MAIN, frontmatter.decode(MAIN, content))
    if not document.opening and not document.body.strip():
        raise Invalid(_("AGENT.md is empty. Write the agent's instructions in it."))
    if not document.opening and len(_MISPLACED_SETTING.findall(document.body)) > 1:
        raise Invalid(_("The settings in AGENT.md must be at its very top, between two lines that hold only ---."))
    return document


def parse_folder(name: str, files: Mapping[str, bytes]) -> Parsed:
    """Raises `Invalid` when AGENT.md cannot be understood."""
    if MAIN not in files:
        raise Invalid(_("An agent needs a file named AGENT.md."))
    document = parse_document(files[MAIN])
    root = Section(document.settings())
    if (declared_name := root.text("name")) and declared_name != name:
        raise Invalid(
            _(
                "AGENT.md says “name: %(stated)s”, but this agent is named “%(name)s”.",
                stated=declared_name[:100],
                name=name,
            )
        )
    parsed = Parsed(profile := Profile(name), document.body.strip())
    if not document.opening:
        parsed.notes.append(_("AGENT.md has no settings at its top, so this agent has no tools."))
    profile.description = root.text("description")
    profile.plan_mode = root.flag("plan_mode")
    profile.mcp_servers = root.names("mcp_servers")
    profile.suggestions = people.read_suggestions(root, parsed.notes)
    profile.approvers = people.read_approvers(root, parsed.notes)
    settings = root.section("settings")
    _read_instructions(root, files, parsed)
    _read_model(root, settings, parsed)
    _read_limits(root, settings, profile)
    _read_tools(root, parsed)
    profile.notify_channels = _notify_channels(root, parsed.notes)
    profile.schedules = timetable.read(root, parsed.faults)
    profile.skills = skills.read(files, root.names("skills"), parsed.notes)
    if profile.skills and "read_file" not in profile.tools:
        parsed.notes.append(_("This agent has skills, but needs the tool read_file to open them."))
    root.value("channels")  # it has no effect, but reading it prevents a misspelling warning
    if root.value("sandbox"):
        parsed.notes.append(_("“sandbox” is ignored: every command runs in Crewhall's own sandbox."))
    parsed.notes += root.misspellings()
    used = [profile.description, profile.instructions, profile.notify_channels, profile.schedules]
    parsed.secrets = sorted(set(PLACEHOLDER.findall(str(used))))
    return parsed


def _read_instructions(root: Section, files: Mapping[str, bytes], parsed: Parsed) -> None:
    identity, persona = root.section("identity", shorthand="prompt"), root.section("persona", shorthand="role")
    titles = (root.text("title"), identity.text("agent_name", "name"), persona.text("name"))
    parsed.profile.title = next(filter(None, titles), "")[:MAX_TITLE]
    traits = ((name.replace("_", " ").capitalize(), _flatten_text(persona.value(name))) for name in _PERSONA)
    parts = [identity.text("prompt"), "\n".join(f"{name}: {words}" for name, words in traits if words), parsed.body]
    bytes_left = MAX_BOOTSTRAP_BYTES
    for path in root.names("bootstrap"):
        if (content := files.get(path.removeprefix("./"))) is None:
            parsed.notes.append(_("“bootstrap” names %(path)s, which is not in this agent's folder.", path=path))
        elif (bytes_left := bytes_left - len(content)) < 0:
            raise Invalid(_("The bootstrap files are over %(limit)s KB together.", limit=MAX_BOOTSTRAP_BYTES // 1000))
        else:
            parts.append(texts.normalize_newlines(frontmatter.decode(path, content)).removeprefix("\ufeff").strip())
    parsed.profile.instructions = "\n\n".join(filter(None, parts))


def _flatten_text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_flatten_text(item)}" for name, item in value.items())
    return "; ".join(map(_flatten_text, value)) if isinstance(value, list) else str(value or "").strip()


def _read_model(root: Section, settings: Section, parsed: Parsed) -> None:
    profile, provider = parsed.profile, root.section("provider", shorthand="name")
    sections = (provider, settings, root)
    profile.provider = provider.text("name") or None
    profile.model = _first_not_none([provider.text("model") or None, root.text("model") or None])
    profile.temperature = _first_not_none([section.number("temperature", minimum=0, maximum=2) for section in sections])
    profile.max_tokens = _first_not_none(
        [section.integer("max_tokens", minimum=1, maximum=10_000_000) for section in sections]
    )
    for entry in entries(
        provider.value("fallback", "fallbacks"), key="name", marker_keys=("model", "name", "provider")
    ):
        fallback = provider.child(entry, "fallback", "name")
        name, model = fallback.text("name", "provider"), fallback.text("model")
        profile.fallbacks.append({"provider": name or profile.provider, "model": model or None})
    if PLACEHOLDER.fullmatch(key := provider.text("api_key")):
        parsed.notes.append(_("“api_key: %(key)s” is ignored. An administrator enters keys under Providers.", key=key))
    elif key:
        parsed.notes.append(
            _("“api_key” is ignored, and every member can read it here. Remove it, and enter it under Providers.")
        )
    if provider.text("base_url"):
        parsed.notes.append(_("“base_url” is ignored. An administrator sets the address under Providers."))


def _read_limits(root: Section, settings: Section, profile: Profile) -> None:
    for attribute, (names, minimum, maximum) in _LIMITS.items():
        if (
            limit := _first_not_none(
                [section.integer(*names, minimum=minimum, maximum=maximum) for section in (settings, root)]
            )
        ) is not None:
            setattr(profile, attribute, limit)


def _first_not_none(values: list[Any]) -> Any:
    return next((value for value in values if value is not None), None)


def _read_tools(root: Section, parsed: Parsed) -> None:
    profile = parsed.profile
    profile.tools, profile.ask_first = root.names(*TOOLS), root.names("ask_first")
    # Match case-insensitively, so that a typo in letter case cannot let a tool run without approval.
    listed = {tool.lower(): tool for tool in profile.tools}
    profile.ask_first = [
        tool if tool in profile.tools else listed.get(tool.lower(), tool) for tool in profile.ask_first
    ]
    for tool in profile.ask_first:
        if tool not in profile.tools and not profile.mcp_servers:
            parsed.notes.append(_("“ask_first” names %(tool)s, which is not among this agent's tools.", tool=tool))


def _notify_channels(root: Section, notes: list[str]) -> list[dict[str, str]]:
    found = []
    for entry in entries(root.value("notify_channels"), key="name", marker_keys=("url", "type", "config")):
        channel = root.child(entry, "notify_channels", "url" if "://" in str(entry) else "name")
        config, name = channel.section("config"), channel.text("name")
        url, secret = (channel.text(key) or config.text(key) for key in ("url", "secret"))
        kind = channel.text("type").lower() or (name.lower() if name.lower() in _INLINE_KINDS else "webhook")
        if url:
            found.append({"name": name, "type": kind, "url": url, "secret": secret})
        else:
            notes.append(_("The entry “%(name)s” under notify_channels has no url, and is ignored.", name=name or kind))
    return found
