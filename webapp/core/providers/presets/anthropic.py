"""The preset for Anthropic."""

from webapp.core.providers.presets import Preset
from webapp.infra.text.i18n import _

PRESET = Preset(
    name="anthropic",
    title="Anthropic",
    base_url="https://api.anthropic.com/v1",
    hint=_("The Claude models."),
    key_page="https://platform.claude.com/settings/keys",
    kind="anthropic",
    models=("claude-sonnet-5-6", "claude-sonnet-5-5", "claude-sonnet-5"),
    window=200_000,
    rank=2,
)
