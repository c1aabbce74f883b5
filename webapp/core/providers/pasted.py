"""A provider's address and key, read from whatever form they were pasted in."""

import ipaddress
import re
import unicodedata
from urllib.parse import urlsplit

from webapp.core.providers import presets
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

_QUOTES = "\"'`“”‘’<>"
_ASSIGNMENT = re.compile(r"(?i)^(export\s+)?[a-z_-]*(key|token|url|base|authorization)\s*[=:]\s*")
_ROUTE = re.compile(r"/(chat/completions|completions|responses|messages|models)$")
_OLLAMA_ROUTE = re.compile(r"^/api(/chat|/generate|/tags)?$")
_AZURE_HOSTS = (".openai.azure.com", ".services.ai.azure.com", ".cognitiveservices.azure.com")
_KIND_OF_ROUTE = {"chat/completions": "openai", "responses": "openai-responses", "messages": "anthropic"}


def parse_key(text: str) -> str:
    """The key in `sk-1`, `"sk-1"`, `Bearer sk-1` or `export API_KEY=sk-1`."""
    found = re.sub(r"(?i)^bearer\s+", "", _strip_wrapping(text))
    if not re.fullmatch(r"[!-~]*", found):
        message = _("This key has spaces or characters that keys do not have. Copy it again from the provider's site.")
        raise Invalid(message, field="api_key")
    return found


def parse_address(text: str, kind: str | None = None) -> tuple[str, str]:
    """Return the base URL and the provider kind, which is inferred from the URL unless it is given."""
    text = _strip_wrapping(text)
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        host, port = parts.hostname or "", parts.port
        if parts.scheme not in ("", "http", "https") or not re.fullmatch(r"[\w.:-]+", host) or re.search(r"\s", text):
            raise ValueError(text)
        host = host.encode("idna").decode()
    except ValueError:
        message = _("Enter the provider's web address, such as https://api.example.com/v1.")
        raise Invalid(message, field="base_url") from None
    if parts.username is not None or re.search(r"(?i)(^|&)[\w-]*(key|token)=", parts.query):
        raise Invalid(_("Take the password or key out of the address, and enter it as the API key."), field="base_url")
    scheme = parts.scheme or ("http" if _is_local_host(host) and port != 443 else "https")
    origin = f"{scheme}://{f'[{host}]' if ':' in host else host}"
    origin += f":{port}" if port not in (None, {"http": 80, "https": 443}[scheme]) else ""
    preset, path = presets.for_url(origin), parts.path.rstrip("/")
    if route := _ROUTE.search(path):
        path, kind = path[: route.start()], kind or _KIND_OF_ROUTE.get(route[1])
    kind = kind or ("anthropic" if path.endswith(("/anthropic", "/anthropic/v1")) else preset.kind)
    if preset.name == "ollama":
        path = _OLLAMA_ROUTE.sub("", path)
    if host.endswith(_AZURE_HOSTS) and kind != "anthropic" and "/openai/v1/".startswith(f"{path.replace('/v1', '')}/"):
        path = "/openai/v1"
    default_path = urlsplit(preset.base_url).path if preset.base_url else "/v1"
    if default_path.startswith(f"{path}/") or (preset.base_url and default_path and path == "/v1"):
        path = default_path
    elif kind == "anthropic" and not re.search(r"/v\d\w*$", path):
        path += "/v1"  # Anthropic's SDKs append this, so compatible services publish their URLs without it
    return origin + path + (f"?{parts.query}" if parts.query else ""), kind


def _strip_wrapping(text: str) -> str:
    visible = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    return _ASSIGNMENT.sub("", visible.strip().strip(_QUOTES)).strip(f"{_QUOTES} ")


def _is_local_host(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".localhost", ".lan", ".internal"))
