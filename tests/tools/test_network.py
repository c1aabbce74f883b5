"""Address rules are checked against a stub resolver, and requests against servers made here."""

import gzip

import pytest

from harness.certificates import self_signed
from jobs.net import client
from jobs.net.guard import Rules
from webapp.core import files
from webapp.core.tools import secrets, web_search
from webapp.infra import hosts
from webapp.infra.errors import Forbidden, Invalid, TooLarge

pytestmark = pytest.mark.sqlite_only

PUBLIC = "93.184.216.34"  # only ever checked, never connected to
PRIVATE = "127.0.0.1 0.0.0.0 10.1.2.3 100.64.0.1 169.254.1.1 224.0.0.1 ::1 fd00::1 fe80::1 fec0::1"
WRAPPED = "::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1::"


def allows(patterns, host, port=443, **options):
    try:
        return bool(Rules(patterns, **options).resolve_allowed(host, port))
    except Forbidden:
        return False


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        (" https://API.Example.com/v1?x=1 ", "api.example.com"),
        ("*.Example.com.", "*.example.com"),
        ("пример.рф", "xn--e1afmkfd.xn--p1ai"),
        ("http://user:pass@10.0.0.5:8080", "10.0.0.5:8080"),
        ("0:0::1", "[::1]"),
    ],
)
def test_a_site_is_understood_as_people_paste_it(typed, stored):
    assert hosts.parse_pattern(typed) == stored == hosts.parse_pattern(stored)


@pytest.mark.parametrize("typed", ["two words", "a.*.com", "10.0.0.0/8", "a.com:99999", "a.com:0", "http://", "[x"])
def test_what_is_no_site_is_refused(typed):
    with pytest.raises(Invalid):
        hosts.parse_pattern(typed)


def test_entries_cover_exactly_what_they_say(core, names):
    names |= {name: [PUBLIC] for name in ("example.com", "a.b.example.com", "badexample.com")}
    assert allows(["*.example.com"], "A.b.Example.com.") and allows(["*"], "example.com")
    assert not allows(["*.example.com"], "example.com") and not allows(["*.example.com"], "badexample.com")
    assert allows(["example.com:8443"], "example.com", 8443) and not allows(["example.com:8443"], "example.com")
    assert not allows([], "never-looked-up.example")


def test_a_private_address_needs_an_entry_of_its_own(core, names):
    for address in f"{PRIVATE} {WRAPPED}".split():
        names["inner.example.com"] = [PUBLIC, address]
        assert not allows(["*", "*.example.com"], "inner.example.com") and not allows(["*"], address), address
    assert allows(["inner.example.com"], "inner.example.com")
    assert not allows(["inner.example.com"], "inner.example.com", private=False)
    names["inner.example.com"] = ["169.254.1.1"]
    assert not allows(["inner.example.com"], "inner.example.com")


def test_crewhalls_own_addresses_are_refused_whatever_the_list_says(bench, names):
    names["cache.internal"] = ["10.0.0.7"]
    bench.configure(listen="0.0.0.0:8123", redis_url="redis://cache.internal")
    for host, port in [("localhost", 8123), ("127.0.0.2", 8123), ("::ffff:7f00:1", 8123), ("10.0.0.7", 6379)]:
        assert not allows([hosts.parse_pattern(host)], host, port)
        assert allows([hosts.parse_pattern(host)], host, port + 1)


def test_each_redirect_is_checked_and_credentials_stay_behind(bench, site, new_site):
    other = new_site()
    site.pages["/away"] = (302, {"Location": other.url}, b"")
    site.pages["/loop"] = (307, {"Location": "/loop"}, b"")
    bench.allow("http", site.host)
    assert "not among the allowed sites" in bench.http_get(url=f"{site.url}/away").text and not other.seen
    bench.allow("http", other.host)
    assert bench.http_request(method="post", url=f"{site.url}/away", headers="X-Key: k", body={"a": 1}).text == "pong"
    first, second = site.seen[-1], other.seen[0]
    assert (first.headers["X-Key"], first.headers["Content-Type"], first.body) == ("k", "application/json", b'{"a":1}')
    assert (second.command, second.headers["X-Key"], second.body) == ("GET", None, b"")
    assert "too many times" in bench.http_get(url=f"{site.url}/loop").text


def test_answers_become_text_files_or_clear_errors(bench, site):
    site.pages["/page"] = (200, {"Content-Type": "text/html; charset=cp1251"}, "<p>Привет<style>p{}".encode("cp1251"))
    site.pages["/blob"] = (200, {"Content-Encoding": "gzip"}, gzip.compress(b"\0" * 2_000_000))
    bench.allow("http", "127.0.0.1")
    assert bench.fetch_webpage(url=f"{site.url}/page").text == "Привет"
    assert bench.http_post(url=f"{site.url}/none", body="{}").text == "HTTP 404\nno such page"
    assert "is not text" in bench.http_get(url=f"{site.url}/blob").text
    assert bench.download_file(url=f"{site.url}/blob", path="in/blob").files == ["in/blob"]
    assert bench.download_file(url=f"{site.url}/none", path="in/blob").failed
    assert files.find(bench.scope, "in/blob").size == 2_000_000
    assert "must start with http" in bench.http_get(url="file:///notes.txt").text
    assert "does not allow" in bench.http_request(method="GET", url=site.url, headers="X: 漢").text
    with pytest.raises(TooLarge):
        client.request(Rules([site.host]), "GET", f"{site.url}/blob", limit=files.MB)


def test_https_checks_the_name_and_connects_to_the_checked_address(core, names, new_site, tmp_path, monkeypatch):
    server, bundle = self_signed(tmp_path, "DNS:right.test")
    port = new_site(server).server_port
    names |= {"right.test": ["127.0.0.1"], "wrong.test": ["127.0.0.1"]}
    monkeypatch.setenv("SSL_CERT_FILE", str(bundle))
    monkeypatch.setattr(client, "tls_context", client.tls_context.__wrapped__)
    assert client.request(Rules(["right.test"]), "GET", f"https://right.test:{port}").text == "pong"
    with pytest.raises(Invalid, match="certificate"):
        client.request(Rules(["wrong.test"]), "GET", f"https://wrong.test:{port}")


def test_a_secret_goes_only_to_its_site_and_never_comes_back(bench, site, new_site):
    other, value = new_site(), "s3cret+value&more"
    secrets.save(bench.actor, "KEY", value, site.host)
    bench.allow("http", "127.0.0.1")
    site.pages["/"] = f"{'x' * 65_530}{value} s3cret%2Bvalue%26more".encode()
    result = bench.http_request(method="GET", url=site.url + "/?k=${KEY}", headers={"Authorization": "Bearer ${KEY}"})
    assert (site.seen[0].path, site.seen[0].headers["Authorization"]) == (
        "/?k=s3cret%2Bvalue%26more",
        f"Bearer {value}",
    )
    assert result.text.endswith("x${KEY} ${KEY}")
    bench.download_file(url=site.url, path="echo.txt")
    assert files.read(bench.scope, "echo.txt") == result.text.encode()
    for url in (other.url + "/${KEY}", f"{other.url}\\@{site.host}/${{KEY}}", "http://${KEY}.example.com", "${KEY}"):
        assert "may go only to" in bench.http_get(url=url).text
    assert "may go only to" in bench.http_request(method="GET", url=other.url, headers="X: ${KEY}").text
    assert "no secret named HOME" in bench.http_get(url=site.url + "/${HOME}").text
    bench.public = True
    assert "while this project is public" in bench.http_get(url=site.url + "/${KEY}").text
    assert not other.seen


def test_a_secret_may_be_a_whole_address_and_needs_https(bench):
    secrets.save(bench.actor, "HOOK", "https://chat.example.com/hook/abc", "*.example.com")
    vault = secrets.Vault(bench.actor.project_id)
    assert vault.fill_url("${HOOK}?x=1") == "https://chat.example.com/hook/abc?x=1"
    for url in ("http://chat.example.com/${HOOK}", "https://${HOOK}.example.com"):
        with pytest.raises(Forbidden):
            vault.fill_url(url)


def test_search_is_offered_once_a_service_is_set(bench, site, monkeypatch):
    assert "not set up" in bench.web_search(query="rain").text
    web_search.use_searxng(bench.actor, f" {site.url}/search?q=pasted ")
    site.pages["/search"] = (403, {}, b"")
    assert "search.formats" in bench.web_search(query="rain").text
    site.pages["/search"] = (429, {}, b"Too Many Requests")
    assert "limiter" in bench.web_search(query="rain").text
    site.pages["/search"] = b'{"results": [], "unresponsive_engines": [["google", "CAPTCHA"]]}'
    assert "google (CAPTCHA)" in bench.web_search(query="rain").text
    site.pages["/search"] = b'{"results": [{"title": "Rain", "url": "https://a.example", "content": "Wet"}]}'
    assert bench.web_search(query="rain & wind").text == "Rain\nhttps://a.example\nWet"
    assert site.seen[-1].path == "/search?q=rain+%26+wind&format=json"
    monkeypatch.setattr(web_search, "BRAVE_URL", f"{site.url}/brave")
    web_search.use_brave(bench.actor, " brave-key\n")
    site.pages["/brave"] = (
        b'{"web": {"results": [{"title": "A", "url": "u", "description": "<strong>B</strong>&amp;"}]}}'
    )
    assert bench.web_search(query="rain").text == "A\nu\nB&"
    assert site.seen[-1].headers["X-Subscription-Token"] == "brave-key"


@pytest.mark.sqlite_only
def test_neither_a_site_nor_a_model_can_pick_a_codec_that_takes_hours(bench, site):
    site.pages["/"] = (200, {"Content-Type": "text/plain; charset=PunyCode"}, b"bcher-kva")
    bench.allow("http", "127.0.0.1")
    assert bench.http_get(url=site.url).text == "bcher-kva"
    files.write(bench.scope, "a.txt", b"bcher-kva")
    assert "no encoding" in bench.read_file(path="a.txt", encoding="punycode").text
