"""The preset for OpenRouter."""

from webapp.core.providers.presets import Preset
from webapp.infra.text.i18n import _

PRESET = Preset(
    name="openrouter",
    title="OpenRouter",
    base_url="https://openrouter.ai/api/v1",
    hint=_("Models of many makers, with one key."),
    key_page="https://openrouter.ai/keys",
    models=("openrouter/auto",),
    marks_claude_cache=True,
    rank=5,
)
