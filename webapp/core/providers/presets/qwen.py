"""The preset for Qwen on Alibaba Cloud in mainland China."""

from webapp.core.providers.presets import Preset
from webapp.infra.text.i18n import _

PRESET = Preset(
    name="qwen",
    title="Qwen",
    base_url="https://dashscope.aliyuncs.com/compatible-mode/v1",
    hint=_("Alibaba Cloud, with an account in mainland China."),
    key_page="https://bailian.console.aliyun.com/",
    models=("qwen3.7-plus",),
    rank=7,
    first_for=("zh_Hans",),
)
