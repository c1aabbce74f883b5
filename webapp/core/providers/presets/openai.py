"""The preset for OpenAI."""

from webapp.core.providers.presets import Preset
from webapp.infra.text.i18n import _

PRESET = Preset(
    name="openai",
    title="OpenAI",
    base_url="https://api.openai.com/v1",
    hint=_("The GPT models."),
    key_page="https://platform.openai.com/api-keys",
    kind="openai-responses",
    models=("gpt-6.2-sol", "gpt-6-sol", "gpt-5.5"),
    limit_field="max_completion_tokens",
    call_id=r".{1,40}",
    rank=1,
)
