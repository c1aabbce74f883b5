"""Defaults and quirks of known model services, matched by a provider's URL. Each module defines a `PRESET`."""

import functools
from dataclasses import dataclass
from urllib.parse import urlsplit

from webapp.infra.process.discovery import modules_in
from webapp.infra.text.i18n import _


@dataclass(frozen=True, slots=True)
class Preset:
    name: str
    title: str
    base_url: str = ""
    hint: str = ""
    key_page: str = ""  # where a person gets a key; a service without one needs no key
    kind: str = "openai"
    models: tuple[str, ...] = ()  # good defaults, best first
    model_prefix: str = ""  # a prefix to strip from the names in the service's model list
    window: int = 128_000  # for a model whose name tells nothing
    limit_field: str = "max_tokens"
    call_id: str = ""  # a pattern for the ids of tool calls, where the service has a rule
    needs_reasoning: bool = False  # on every assistant turn, also on those that had none
    needs_signature: bool = False  # on tool calls, also on those that another model made
    needs_answer_after_tools: bool = False  # it refuses a user's turn straight after a tool's result
    marks_claude_cache: bool = False  # it passes `cache_control` on to Claude, which caches nothing without it
    offered: bool = True  # on the Providers page; any other is only recognised by its address
    rank: int = 100  # its place on that page
    first_for: tuple[str, ...] = ()  # languages whose readers see it ahead of the rest, as it serves their countries


GENERIC = Preset("custom", _("Another service"), hint=_("Any OpenAI-compatible address, such as vLLM or llama.cpp."))
_OLLAMA_PORT = 11434


@functools.cache
def _all_presets() -> list[Preset]:
    return sorted((module.PRESET for module in modules_in(__name__)), key=lambda preset: preset.rank)


def offered(language: str = "en") -> list[Preset]:
    ordered = sorted(_all_presets(), key=lambda preset: language not in preset.first_for)
    return [*(preset for preset in ordered if preset.offered), GENERIC]


def for_name(name: str) -> Preset:
    return next((preset for preset in _all_presets() if preset.name == name), GENERIC)


@functools.lru_cache(maxsize=256)
def for_url(address: str) -> Preset:
    """Return the preset for this URL, or `GENERIC`."""
    parts = urlsplit(address)
    if parts.port == _OLLAMA_PORT:
        return for_name("ollama")
    return next((preset for preset in _all_presets() if urlsplit(preset.base_url).netloc == parts.netloc), GENERIC)
