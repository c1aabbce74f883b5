"""The preset for DeepSeek."""

from webapp.core.providers.presets import Preset
from webapp.infra.text.i18n import _

PRESET = Preset(
    name="deepseek",
    title="DeepSeek",
    base_url="https://api.deepseek.com",
    hint=_("DeepSeek's own models."),
    key_page="https://platform.deepseek.com/api_keys",
    models=("deepseek-flash",),
    needs_reasoning=True,
    rank=4,
    first_for=("zh_Hans", "ru"),
)
