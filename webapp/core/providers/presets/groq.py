"""The preset for Groq."""

from webapp.core.providers.presets import Preset

PRESET = Preset(
    name="groq",
    title="Groq",
    base_url="https://api.groq.com/openai/v1",
    limit_field="max_completion_tokens",
    offered=False,
)
