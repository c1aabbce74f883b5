"""What an agent's files mean: its profile, and what about them needs attention."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from webapp.core.agents import frontmatter, skills, timetable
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

_STRAY_SETTING = re.compile(r"^\W{0,8}(name|provider|tools|schedules)[\"']? ?[:=]", re.MULTILINE | re.IGNORECASE)
_PERSONA = ("name", "role", "traits", "tone", "values", "boundaries", "sample_style")
_INLINE_KINDS = ("feishu", "wecom", "dingtalk", "slack", "discord")
_LIMITS = {  # a field of the profile: its names in the file, and its range
    "max_steps": (("max_iterations", "max_steps"), 1, 1_000),
    "max_seconds": (("max_seconds",), 1, 86_400),
    "max_history_turns": (("max_history_turns",), 0, 10_000),
}


@dataclass(slots=True)
class Parsed:
    profile: Profile
    body: str
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # they refuse a save, while an import only reports them
    secrets: list[str] = field(default_factory=list)


def too_long_error() -> Invalid:
    return Invalid(
        _("AGENT.md is over %(limit)s KB. Move long material to another file.", limit=MAX_MAIN_BYTES // 1000)
    )


def document_of(content: bytes) -> frontmatter.Document:
    if len(content) > MAX_MAIN_BYTES:
        raise too_long_error()
    document = frontmatter.split(MAIN, frontmatter.decode(MAIN, content))
    if not document.opening and not document.body.strip():
        raise Invalid(_("AGENT.md is empty. Write the agent's instructions in it."))
    if not document.opening and len(_STRAY_SETTING.findall(document.body)) > 1:
        raise Invalid(_("The settings in AGENT.md must be at its very top, between two lines that hold only ---."))
    return document


def parse_folder(name: str, files: Mapping[str, bytes]) -> Parsed:
    """Raises `Invalid` when AGENT.md cannot be understood."""
    if MAIN not in files:
        raise Invalid(_("An agent needs a file named AGENT.md."))
    document = document_of(files[MAIN])
    top = Section(document.settings())
    if (stated := top.text("name")) and stated != name:
        raise Invalid(
            _("AGENT.md says “name: %(stated)s”, but this agent is named “%(name)s”.", stated=stated[:100], name=name)
        )
    reading = Parsed(profile := Profile(name), document.body.strip())
    if not document.opening:
        reading.notes.append(_("AGENT.md has no settings at its top, so this agent has no tools."))
    profile.description = top.text("description")
    profile.plan_mode = top.flag("plan_mode")
    profile.mcp_servers = top.names("mcp_servers")
    settings = top.section("settings")
    _read_instructions(top, files, reading)
    _read_model(top, settings, reading)
    _read_limits(top, settings, profile)
    _read_tools(top, reading)
    profile.notify_channels = _notify_channels(top, reading.notes)
    profile.schedules = timetable.read(top, reading.faults)
    profile.skills = skills.read(files, top.names("skills"), reading.notes)
    if profile.skills and "read_file" not in profile.tools:
        reading.notes.append(_("This agent has skills, but needs the tool read_file to open them."))
    top.value("channels")  # it has no effect here, but must not pass for a misspelling
    if top.value("sandbox"):
        reading.notes.append(_("“sandbox” is ignored: every command runs in Crewhall's own sandbox."))
    reading.notes += top.misspellings()
    used = [profile.description, profile.instructions, profile.notify_channels, profile.schedules]
    reading.secrets = sorted(set(PLACEHOLDER.findall(str(used))))
    return reading


def _read_instructions(top: Section, files: Mapping[str, bytes], reading: Parsed) -> None:
    identity, persona = top.section("identity", shorthand="prompt"), top.section("persona", shorthand="role")
    titles = (top.text("title"), identity.text("agent_name", "name"), persona.text("name"))
    reading.profile.title = next(filter(None, titles), "")[:MAX_TITLE]
    traits = ((name.replace("_", " ").capitalize(), _words(persona.value(name))) for name in _PERSONA)
    parts = [identity.text("prompt"), "\n".join(f"{name}: {words}" for name, words in traits if words), reading.body]
    room = MAX_BOOTSTRAP_BYTES
    for path in top.names("bootstrap"):
        if (content := files.get(path.removeprefix("./"))) is None:
            reading.notes.append(_("“bootstrap” names %(path)s, which is not in this agent's folder.", path=path))
        elif (room := room - len(content)) < 0:
            raise Invalid(_("The bootstrap files are over %(limit)s KB together.", limit=MAX_BOOTSTRAP_BYTES // 1000))
        else:
            parts.append(texts.normalize_newlines(frontmatter.decode(path, content)).removeprefix("\ufeff").strip())
    reading.profile.instructions = "\n\n".join(filter(None, parts))


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_words(item)}" for name, item in value.items())
    return "; ".join(map(_words, value)) if isinstance(value, list) else str(value or "").strip()


def _read_model(top: Section, settings: Section, reading: Parsed) -> None:
    profile, provider = reading.profile, top.section("provider", shorthand="name")
    places = (provider, settings, top)
    profile.provider = provider.text("name") or None
    profile.model = _first([provider.text("model") or None, top.text("model") or None])
    profile.temperature = _first([place.number("temperature", least=0, most=2) for place in places])
    profile.max_tokens = _first([place.whole("max_tokens", least=1, most=10_000_000) for place in places])
    for entry in entries(provider.value("fallback", "fallbacks"), key="name", sign=("model", "name", "provider")):
        fallback = provider.child(entry, "fallback", "name")
        name, model = fallback.text("name", "provider"), fallback.text("model")
        profile.fallbacks.append({"provider": name or profile.provider, "model": model or None})
    if PLACEHOLDER.fullmatch(key := provider.text("api_key")):
        reading.notes.append(_("“api_key: %(key)s” is ignored. An administrator enters keys under Providers.", key=key))
    elif key:
        reading.notes.append(
            _("“api_key” is ignored, and every member can read it here. Remove it, and enter it under Providers.")
        )
    if provider.text("base_url"):
        reading.notes.append(_("“base_url” is ignored. An administrator sets the address under Providers."))


def _read_limits(top: Section, settings: Section, profile: Profile) -> None:
    for attribute, (names, least, most) in _LIMITS.items():
        if (limit := _first([place.whole(*names, least=least, most=most) for place in (settings, top)])) is not None:
            setattr(profile, attribute, limit)


def _first(values: list[Any]) -> Any:
    return next((value for value in values if value is not None), None)


def _read_tools(top: Section, reading: Parsed) -> None:
    profile = reading.profile
    profile.tools, profile.ask_first = top.names(*TOOLS), top.names("ask_first")
    # A slip of the shift key must not let a tool run unasked.
    listed = {tool.lower(): tool for tool in profile.tools}
    profile.ask_first = [
        tool if tool in profile.tools else listed.get(tool.lower(), tool) for tool in profile.ask_first
    ]
    for tool in profile.ask_first:
        if tool not in profile.tools and not profile.mcp_servers:
            reading.notes.append(_("“ask_first” names %(tool)s, which is not among this agent's tools.", tool=tool))


def _notify_channels(top: Section, notes: list[str]) -> list[dict[str, str]]:
    found = []
    for entry in entries(top.value("notify_channels"), key="name", sign=("url", "type", "config")):
        channel = top.child(entry, "notify_channels", "url" if "://" in str(entry) else "name")
        config, name = channel.section("config"), channel.text("name")
        url, secret = (channel.text(key) or config.text(key) for key in ("url", "secret"))
        kind = channel.text("type").lower() or (name.lower() if name.lower() in _INLINE_KINDS else "webhook")
        if url:
            found.append({"name": name, "type": kind, "url": url, "secret": secret})
        else:
            notes.append(_("The entry “%(name)s” under notify_channels has no url, and is ignored.", name=name or kind))
    return found
