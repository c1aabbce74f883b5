"""What is known in advance about the services that people use most, found again by a provider's address."""

import functools
from dataclasses import dataclass
from urllib.parse import urlsplit

from webapp.core.i18n import _

# Each kind is spoken by the module of the same name in jobs/providers/wires.
KINDS = {"openai": "OpenAI Chat Completions", "openai-responses": "OpenAI Responses", "anthropic": "Anthropic Messages"}


@dataclass(frozen=True, slots=True)
class Preset:
    name: str
    title: str
    base_url: str = ""
    hint: str = ""
    key_page: str = ""  # where a person gets a key; a service without one needs no key
    kind: str = "openai"
    models: tuple[str, ...] = ()  # good defaults, best first
    model_prefix: str = ""  # in its list of models, but not part of a name
    window: int = 128_000
    limit_field: str = "max_tokens"
    call_id: str = ""  # a pattern for the ids of tool calls, where the service has a rule
    needs_reasoning: bool = False  # on every assistant turn, also on those that had none
    needs_signature: bool = False  # on tool calls, also on those that another model made
    needs_answer_after_tools: bool = False  # it refuses a user's turn straight after a tool's result


OTHER = Preset("custom", _("Another service"), hint=_("Any OpenAI-compatible address, such as vLLM or llama.cpp."))
OFFERED = (
    Preset(
        "deepseek",
        "DeepSeek",
        "https://api.deepseek.com",
        _("DeepSeek's own models."),
        "https://platform.deepseek.com/api_keys",
        models=("deepseek-chat",),
        needs_reasoning=True,
    ),
    Preset(
        "qwen",
        "Qwen",
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        _("Alibaba Cloud, with an account in mainland China."),
        "https://bailian.console.aliyun.com/",
        models=("qwen-plus",),
    ),
    Preset(
        "qwen-intl",
        _("Qwen (international)"),
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        _("Alibaba Cloud, with an account outside mainland China."),
        "https://modelstudio.console.alibabacloud.com/",
        models=("qwen-plus",),
    ),
    Preset(
        "gemini",
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        _("Google's models."),
        "https://aistudio.google.com/apikey",
        models=("gemini-flash-latest",),
        model_prefix="models/",
        needs_signature=True,
    ),
    Preset(
        "openai",
        "OpenAI",
        "https://api.openai.com/v1",
        _("The GPT models."),
        "https://platform.openai.com/api-keys",
        kind="openai-responses",
        models=("gpt-6.2-sol", "gpt-6-sol", "gpt-5.5"),
        limit_field="max_completion_tokens",
        call_id=r".{1,40}",
    ),
    Preset(
        "anthropic",
        "Anthropic",
        "https://api.anthropic.com/v1",
        _("The Claude models."),
        "https://platform.claude.com/settings/keys",
        kind="anthropic",
        models=("claude-sonnet-5-6", "claude-sonnet-5-5", "claude-sonnet-5"),
        window=200_000,
    ),
    Preset(
        "openrouter",
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        _("Models of many makers, with one key."),
        "https://openrouter.ai/keys",
        models=("openrouter/auto",),
    ),
    Preset(
        "ollama", "Ollama", "http://localhost:11434/v1", _("Models on your own computer. Needs no key."), window=4096
    ),
    OTHER,
)
_RECOGNISED = (
    Preset("groq", "Groq", "https://api.groq.com/openai/v1", limit_field="max_completion_tokens"),
    Preset("mistral", "Mistral", "https://api.mistral.ai/v1", call_id=r"[A-Za-z0-9]{9}", needs_answer_after_tools=True),
    Preset("moonshot", "Moonshot", "https://api.moonshot.ai/v1", needs_reasoning=True),
)
_OLLAMA_PORT = 11434


def named(name: str) -> Preset:
    return next((preset for preset in OFFERED if preset.name == name), OTHER)


@functools.lru_cache(maxsize=256)
def at(address: str) -> Preset:
    """The service at this address, or `OTHER`."""
    parts = urlsplit(address)
    if parts.port == _OLLAMA_PORT:
        return named("ollama")
    return next((p for p in OFFERED + _RECOGNISED if urlsplit(p.base_url).netloc == parts.netloc), OTHER)
