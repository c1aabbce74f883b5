"""The services that run models. `manage` changes them, and a run reads them through `Registry`."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.providers import presets
from webapp.infra import crypto
from webapp.infra.db.columns import Base, Now
from webapp.infra.db.query import Query
from webapp.infra.errors import Upstream
from webapp.infra.text.i18n import _

MOCK = "mock"
_VISION_MODELS = re.compile(
    r"(?i)gpt-(4o|4\.1|[5-9])|claude|gemini|gemma-?[3-9]|vision|llava|pixtral|llama-?4|vl\b|omni"
    r"|deepseek-flash|qwen3\.[5-9]-(plus|flash)|kimi-(k2\.[5-9]|k[3-9])"
)
# The first pattern that fits a model's name gives its window. A request that is still too long is shortened.
_WINDOWS = (
    (
        r"claude-(sonnet|opus)-([5-9]|4[.-][6-9])|gpt-([6-9]|5\.[5-9]|4\.1)|gemini|deepseek-(flash|v[4-9])"
        r"|qwen3\.[5-9]-(plus|flash)",
        1_000_000,
    ),
    (r"kimi-(k2\.[5-9]|k[3-9])", 256_000),
    (r"claude", 200_000),
)


class Provider(Base):
    __tablename__ = "providers"

    name: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    base_url: Mapped[str]
    encrypted_key: Mapped[str | None]
    masked_key: Mapped[str | None]
    description: Mapped[str] = mapped_column(default="")
    default_model: Mapped[str | None]
    is_default: Mapped[bool] = mapped_column(default=False)
    context_window: Mapped[int | None]  # None follows the preset
    images: Mapped[str] = mapped_column(default="auto")  # whether its models take images: yes, no, or auto (by name)
    models: Mapped[list[str]] = mapped_column(default=list)  # as the service last listed them
    created_at: Mapped[Now]


@dataclass(frozen=True, slots=True)
class Endpoint:
    """A provider as a run sees it. `default_model` is empty if none is known."""

    name: str
    kind: str
    base_url: str = ""
    api_key: str = field(default="", repr=False)
    default_model: str = ""
    context_window: int | None = None
    images: str = "auto"
    is_on_trial: bool = False  # its settings come from a form, to be tested

    @property
    def preset(self) -> presets.Preset:
        return presets.for_url(self.base_url)

    def window(self, model: str) -> int:
        """How many tokens a prompt and its answer may have together."""
        if self.context_window or self.preset.name == "ollama":  # whose window follows the machine, not the model
            return self.context_window or self.preset.window
        return next((tokens for pattern, tokens in _WINDOWS if re.search(pattern, model)), self.preset.window)

    def sees_images(self, model: str) -> bool:
        return bool(_VISION_MODELS.search(model)) if self.images == "auto" else self.images == "yes"


DEMO = Endpoint(MOCK, MOCK, default_model=MOCK)

FIELDS = ("name", "kind", "base_url", "encrypted_key", "default_model", "context_window", "images")
_ALL = Query(lambda: select(Provider.is_default, *(getattr(Provider, name) for name in FIELDS)))


class EffectiveModel(NamedTuple):
    provider: str
    model: str  # empty if neither the agent nor its provider names one


class Registry:
    """The providers at one moment, read with one query."""

    def __init__(self) -> None:
        self._rows = {row.name: row for row in _ALL.all()}
        self.default = next((row.name for row in self._rows.values() if row.is_default), MOCK)

    def effective_model(self, provider: str | None, model: str | None) -> EffectiveModel:
        """What a run uses for an agent's settings, each of which may be left to the default."""
        provider = provider or self.default
        known = DEMO if provider == MOCK else self._rows.get(provider)
        return EffectiveModel(provider, model or (known and known.default_model) or "")

    def endpoint(self, name: str) -> Endpoint:
        if name == MOCK:
            return DEMO
        if row := self._rows.get(name):
            return endpoint_from_fields(*row[1:])
        raise Upstream(
            _(
                "The provider “%(name)s” is not set up. An administrator can add it on the Providers page, "
                "or you can give the agent another model.",
                name=name,
            )
        )


def demo_is_default() -> bool:
    return Registry().default == MOCK


def endpoint_from_fields(
    name: str, kind: str, base_url: str, encrypted_key: str | None, model: str | None, *limits: Any
) -> Endpoint:
    """An endpoint from a provider's `FIELDS`."""
    return Endpoint(name, kind, base_url, crypto.decrypt(encrypted_key) if encrypted_key else "", model or "", *limits)
