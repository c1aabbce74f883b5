from webapp.core.i18n import _
from webapp.core.providers.presets import Preset

PRESET = Preset(
    name="qwen",
    title="Qwen",
    base_url="https://dashscope.aliyuncs.com/compatible-mode/v1",
    hint=_("Alibaba Cloud, with an account in mainland China."),
    key_page="https://bailian.console.aliyun.com/",
    models=("qwen-plus",),
    rank=2,
)
