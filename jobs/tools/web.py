"""Tools that reach sites on the HTTP whitelist."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from jobs.documents import isolation
from jobs.net import client
from jobs.net.guard import Rules
from jobs.tools.base import Context, Result, tool
from jobs.tools.locations import locate
from webapp.core.files import quota
from webapp.core.tools import secrets
from webapp.core.tools.tool_list import Group
from webapp.infra import exact_json
from webapp.infra.db.columns import storable
from webapp.infra.errors import Forbidden, Invalid
from webapp.infra.text.i18n import _

DOWNLOAD_SECONDS = 300
_DOCUMENT_SUFFIXES = {
    "application/pdf": ".pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
}


def _json_text(value: Any) -> Any:
    return exact_json.dumps(value) if isinstance(value, dict | list) else value


def _header_lines(value: Any) -> Any:
    return "\n".join(f"{name}: {text}" for name, text in value.items()) if isinstance(value, dict) else value


# Models often send an object where its text is asked for.
JsonText = Annotated[str, BeforeValidator(_json_text)]
Headers = Annotated[str | None, BeforeValidator(_header_lines), Field(description="`Name: value` lines")]
Method = Annotated[
    Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"], BeforeValidator(lambda text: str(text).upper())
]


@tool(label=_("Read web pages"), group=Group.WEB, read_only=True)
def fetch_webpage(context: Context, url: str) -> Result:
    """Read a web page, or a PDF on the web, as plain text with its links."""
    response = _send(context, "GET", url)
    media_type = response.content_type.get_content_type()
    if media_type in _DOCUMENT_SUFFIXES:
        return _to_result(
            response, isolation.document_text(context.project_id, response.body, _DOCUMENT_SUFFIXES[media_type], None)
        )
    if "html" in media_type and response.body.strip():
        charset = response.content_type.get_content_charset()
        return _to_result(response, isolation.call(context.project_id, "webpage", response.body, charset, response.url))
    return _to_result(response)


@tool(label=_("Download files"), group=Group.WEB)
def download_file(context: Context, url: str, path: str) -> Result:
    """Save what an address gives as a file."""
    location = locate(context, path).require_writable()
    rules, address, _headers = _prepare(context, url, "")
    with client.stream(rules, "GET", address, seconds=DOWNLOAD_SECONDS) as (_final, response):
        if response.status >= 400:
            return Result(f"HTTP {response.status}. Nothing was saved.", failed=True)
        location.write(secrets.Vault(context.project_id).mask_download(client.read_chunks(response, quota.limit())))
    return Result(f"Saved {location}.", files=location.chat_paths)


@tool(label=_("Get data from a web service"), group=Group.WEB, read_only=True)
def http_get(context: Context, url: str) -> Result:
    """Get an address, and give the body of its answer. ${NAME} in the address stands for a project secret."""
    return _to_result(_send(context, "GET", url))


@tool(label=_("Send data to a web service"), group=Group.WEB)
def http_post(context: Context, url: str, body: JsonText) -> Result:
    """Post JSON to an address, and give the body of its answer."""
    return _to_result(_send(context, "POST", url, body=body))


@tool(label=_("Make any request to a web service"), group=Group.WEB)
def http_request(
    context: Context, method: Method, url: str, headers: Headers = None, body: JsonText | None = None
) -> Result:
    """Send any HTTP request. ${NAME} in the address or the headers stands for a project secret."""
    return _to_result(_send(context, method, url, headers or "", body))


def _send(context: Context, method: str, url: str, header_lines: str = "", body: str | None = None) -> client.Response:
    rules, address, headers = _prepare(context, url, header_lines)
    if body and "content-type" not in map(str.lower, headers):
        headers["Content-Type"] = "application/json"
    return client.request(rules, method, address, headers=headers, body=storable(body).encode() if body else None)


def _prepare(context: Context, url: str, header_lines: str) -> tuple[Rules, str, dict[str, str]]:
    if context.public and secrets.PLACEHOLDER.search(url + header_lines):
        raise Forbidden("Secrets cannot be used while this project is public.")
    vault = secrets.Vault(context.project_id, context.sent_secrets)
    address, headers = vault.fill_url(url), {}
    for line in filter(str.strip, header_lines.splitlines()):
        name, colon, value = line.partition(":")
        if not colon:
            raise Invalid("Write each header on its own line, as Name: value.")
        headers[name.strip()] = vault.fill(value.strip(), address)
    return Rules.for_agent(context.project_id, public=context.public), address, headers


def _to_result(response: client.Response, text: str | None = None) -> Result:
    text = response.text if text is None else text
    if "\x00" in text[:8000]:
        media_type = response.content_type.get_content_type()
        text = f"The answer is not text ({media_type}, {len(response.body):,} bytes). download_file can save it."
    if response.status >= 400:
        return Result(f"HTTP {response.status}\n{text}", failed=True)
    return Result(text or f"HTTP {response.status}, with an empty body.")
