"""The preset for Mistral."""

from webapp.core.providers.presets import Preset

PRESET = Preset(
    name="mistral",
    title="Mistral",
    base_url="https://api.mistral.ai/v1",
    call_id=r"[A-Za-z0-9]{9}",
    needs_answer_after_tools=True,
    offered=False,
)
