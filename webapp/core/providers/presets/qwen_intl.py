"""The preset for Qwen on Alibaba Cloud outside mainland China."""

from webapp.core.providers.presets import Preset
from webapp.infra.text.i18n import _

PRESET = Preset(
    name="qwen-intl",
    title=_("Qwen (international)"),
    base_url="https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    hint=_("Alibaba Cloud, with an account outside mainland China."),
    key_page="https://modelstudio.console.alibabacloud.com/",
    models=("qwen3.7-plus",),
    rank=6,
    first_for=("ru",),
)
