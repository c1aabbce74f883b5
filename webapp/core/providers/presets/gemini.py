"""The preset for Google Gemini, through its OpenAI-compatible API."""

from webapp.core.providers.presets import Preset
from webapp.infra.text.i18n import _

PRESET = Preset(
    name="gemini",
    title="Gemini",
    base_url="https://generativelanguage.googleapis.com/v1beta/openai",
    hint=_("Google's models."),
    key_page="https://aistudio.google.com/apikey",
    models=("gemini-flash-latest",),
    model_prefix="models/",
    needs_signature=True,
    rank=3,
)
