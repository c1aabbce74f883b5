import pytest

from webapp.core.providers import pasted, presets
from webapp.infra.errors import Invalid

GEMINI = "https://generativelanguage.googleapis.com"


@pytest.mark.parametrize(
    ("text", "address", "kind"),
    [
        ("https://api.deepseek.com/", "https://api.deepseek.com", "openai"),
        ("api.deepseek.com/v1/chat/completions", "https://api.deepseek.com/v1", "openai"),
        ("https://api.deepseek.com/anthropic", "https://api.deepseek.com/anthropic/v1", "anthropic"),
        (' "HTTPS://API.OpenAI.com:443"\r\n', "https://api.openai.com/v1", "openai-responses"),
        ("https://api.openai.com/v1/chat/completions", "https://api.openai.com/v1", "openai"),
        ("https://api.anthropic.com", "https://api.anthropic.com/v1", "anthropic"),
        ("https://proxy.example/v1/messages", "https://proxy.example/v1", "anthropic"),
        (GEMINI, f"{GEMINI}/v1beta/openai", "openai"),
        (f"{GEMINI}/v1beta/", f"{GEMINI}/v1beta/openai", "openai"),
        ("openrouter.ai/api", "https://openrouter.ai/api/v1", "openai"),
        ("https://api.groq.com/v1", "https://api.groq.com/openai/v1", "openai"),
        ("localhost:11434", "http://localhost:11434/v1", "openai"),
        ("http://192.168.1.9:11434/api/chat", "http://192.168.1.9:11434/v1", "openai"),
        ("[::1]:8080", "http://[::1]:8080/v1", "openai"),
        ("export OPENAI_BASE_URL='https://llm.example/api/paas/v4/'", "https://llm.example/api/paas/v4", "openai"),
        (
            "\ufeffhttps：//llm.example/x/chat/completions?api-version=1#a",
            "https://llm.example/x?api-version=1",
            "openai",
        ),
    ],
)
def test_an_address_works_as_it_is_pasted(text, address, kind):
    assert pasted.parse_address(text) == pasted.parse_address(address, kind) == (address, kind)


def test_the_presets_are_already_in_their_plain_form():
    for preset in presets.offered()[:-1]:
        assert pasted.parse_address(preset.base_url) == (preset.base_url, preset.kind)
        assert presets.for_url(preset.base_url) is preset


@pytest.mark.parametrize(
    "text",
    ["", "two words", "ftp://a.example", "http://", "a:port", "http://[", "http://u:p@a", "a.example?key=1", "a..b"],
)
def test_what_is_no_address_is_refused(text):
    with pytest.raises(Invalid) as caught:
        pasted.parse_address(text)
    assert caught.value.field == "base_url"


@pytest.mark.parametrize(
    "text",
    [
        " sk-1=\r\n",
        '"sk-1="',
        "Bearer sk-1=",
        "Authorization: Bearer sk-1=",
        'export DEEPSEEK_API_KEY="sk-1="',
        "\ufeffsk-\u200b1=\u00a0",
    ],
)
def test_a_key_works_as_it_is_pasted(text):
    assert pasted.parse_key(text) == "sk-1="


@pytest.mark.parametrize("text", ["sk-1 sk-2", "sk-1\r\nX-Header: 1", "你的密钥"])
def test_a_key_that_no_header_can_carry_is_refused(text):
    with pytest.raises(Invalid, match="Copy it again"):
        pasted.parse_key(text)
