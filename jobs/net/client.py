"""The one guarded HTTP client. Every hop of a request is checked, and no credential follows a redirect elsewhere."""

import contextlib
import functools
import http.client
import socket
import ssl
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from email.message import Message
from typing import Any
from urllib.parse import unquote, urljoin

import certifi
import gevent
import orjson
import urllib3
import webencodings
from urllib3.connection import HTTPConnection
from urllib3.util import Url

from jobs.net.guard import Rules
from webapp.core.files import MB
from webapp.infra.errors import Invalid, TooLarge, Upstream
from webapp.infra.hosts import DEFAULT_PORTS
from webapp.infra.text.i18n import _

MAX_REDIRECTS = 5
_DEFAULT_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Crewhall)", "Accept": "*/*", "Accept-Encoding": "gzip"}
_RESERVED_HEADERS = ("Host", "Content-Length", "Transfer-Encoding")  # a caller could spoof or smuggle a request


@dataclass(frozen=True, slots=True)
class Response:
    url: str  # after redirects
    status: int
    headers: Mapping[str, str]  # case-insensitive
    body: bytes

    @property
    def content_type(self) -> Message:
        parsed = Message()
        parsed["Content-Type"] = self.headers.get("Content-Type", "text/plain")
        return parsed

    @property
    def text(self) -> str:
        encoding = webencodings.lookup(self.content_type.get_content_charset(""))
        return webencodings.decode(self.body, encoding or webencodings.UTF8)[0]


def request(rules: Rules, method: str, url: str, *, limit: int = 10 * MB, **options: Any) -> Response:
    """Read the whole response, whatever its status. It takes the options of `stream`."""
    with stream(rules, method, url, **options) as (final_url, response):
        return Response(final_url, response.status, response.headers, b"".join(read_chunks(response, limit)))


def read_chunks(response: urllib3.BaseHTTPResponse, limit: int) -> Iterator[bytes]:
    size = 0
    for chunk in response.stream(64 * 1024):
        if (size := size + len(chunk)) > limit:
            raise TooLarge(_("The answer is larger than %(size)s MB.", size=format(limit / MB, ".4g")))
        yield chunk
        gevent.sleep(0)  # a fast download must not starve other greenlets


@contextlib.contextmanager
def stream(
    rules: Rules,
    method: str,
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    json: Any = None,
    seconds: float = 30,
    redirects: int = MAX_REDIRECTS,
) -> Iterator[tuple[str, urllib3.BaseHTTPResponse]]:
    """Yield the final URL and its unread response. Errors name only the host, since a URL may hold a secret.

    Raises `Forbidden` for a refusal, `Invalid` for a bad request, and `Upstream` for a transient failure.
    With `redirects=0`, a redirect is returned instead of followed.
    """
    request_headers = urllib3.HTTPHeaderDict(headers or {})
    if json is not None:
        body = orjson.dumps(json)
        request_headers.setdefault("Content-Type", "application/json; charset=utf-8")
    target = parse_url(url)
    timeout_error = Upstream(
        _("%(site)s did not answer within %(count)s seconds.", site=target.host, count=round(seconds))
    )
    with gevent.Timeout(seconds, timeout_error):
        for _hop in range(redirects + 1):
            with _exchange(rules, method, target, request_headers, body, seconds) as response:
                if not redirects or not (location := response.get_redirect_location()):
                    yield target.url, response
                    return
            previous, target = target, parse_url(location, base=target.url)
            if response.status in (301, 302, 303) and method != "HEAD":
                method, body = "GET", None
            if not _is_same_site(previous, target):
                request_headers = urllib3.HTTPHeaderDict(
                    {n: v for n, v in request_headers.items() if n.lower() == "content-type"}
                )
    raise Invalid(_("%(site)s redirects too many times.", site=target.host))


def parse_url(url: str, base: str = "") -> Url:
    with contextlib.suppress(ValueError):
        parsed = urllib3.util.parse_url(urljoin(base, url.strip()))
        if parsed.scheme in ("http", "https") and parsed.host:
            return parsed
    raise Invalid(_("That is not a web address. It must start with http:// or https://."))


def port_of(url: Url) -> int:
    return url.port or DEFAULT_PORTS[str(url.scheme)]


@functools.cache
def tls_context() -> ssl.SSLContext:
    """Trusts the system's certificate authorities and Mozilla's, since the system may have none."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def _is_same_site(before: Url, after: Url) -> bool:
    origins = (before.scheme, port_of(before)), (after.scheme, port_of(after))
    return before.host == after.host and (origins[0] == origins[1] or origins == (("http", 80), ("https", 443)))


@contextlib.contextmanager
def _exchange(
    rules: Rules, method: str, url: Url, request_headers: Mapping[str, str], body: bytes | None, seconds: float
) -> Iterator[urllib3.BaseHTTPResponse]:
    host = str(url.host).strip("[]").removesuffix(".")
    headers = urllib3.HTTPHeaderDict(_DEFAULT_HEADERS)
    if url.auth:
        headers.update(urllib3.make_headers(basic_auth=unquote(url.auth), basic_auth_encoding="utf-8"))
    headers.update(request_headers)
    for name in _RESERVED_HEADERS:
        headers.discard(name)
    headers["Host"] = str(url.netloc)
    with contextlib.ExitStack() as stack:
        sock: socket.socket = stack.enter_context(rules.connect(host, port_of(url)))
        connection = stack.enter_context(contextlib.closing(HTTPConnection(host, port_of(url), timeout=seconds)))
        try:
            if url.scheme == "https":
                sock = stack.enter_context(tls_context().wrap_socket(sock, server_hostname=host))
            connection.sock = sock
            try:
                connection.request(method, url.request_uri, body, headers, preload_content=False)
            except ValueError:
                raise Invalid(_("A header or the method holds characters that HTTP does not allow.")) from None
            yield stack.enter_context(connection.getresponse())
        except ssl.SSLCertVerificationError as error:
            reason = error.verify_message
            raise Invalid(_("The certificate of %(site)s is not valid: %(reason)s", site=host, reason=reason)) from None
        except (OSError, http.client.HTTPException, urllib3.exceptions.HTTPError) as error:
            reason = type(error).__name__
            raise Upstream(_("The connection to %(site)s failed (%(reason)s).", site=host, reason=reason)) from None
