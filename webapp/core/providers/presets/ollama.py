"""The preset for a local Ollama server."""

from webapp.core.providers.presets import Preset
from webapp.infra.text.i18n import _

PRESET = Preset(
    name="ollama",
    title="Ollama",
    base_url="http://localhost:11434/v1",
    hint=_("Models on your own computer. Needs no key."),
    window=4096,  # its smallest; Test connection asks for the real one
    rank=8,
    first_for=("zh_Hans", "ru"),
)
