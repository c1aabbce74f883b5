"""The preset for Moonshot."""

from webapp.core.providers.presets import Preset

PRESET = Preset(
    name="moonshot",
    title="Moonshot",
    base_url="https://api.moonshot.ai/v1",
    needs_reasoning=True,
    offered=False,
)
