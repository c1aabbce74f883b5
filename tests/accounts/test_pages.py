"""What every page gets: CSRF tokens, headers, compression, error pages, language and zone."""

import gzip
import re

import pytest

from webapp.core.accounts import projects
from webapp.web.middleware import locale

pytestmark = pytest.mark.sqlite_only


def test_a_form_needs_the_token_of_its_own_browser(app, client_of, admin, project_id, monkeypatch):
    monkeypatch.setitem(app.config, "WTF_CSRF_METHODS", {"POST"})
    url, here, there = f"/p/{project_id}/settings", client_of(admin), client_of(admin)
    own, foreign = (re.search(r'data-csrf="(.+?)"', each.get(url).text)[1] for each in (here, there))
    for token in ("", foreign):
        refused = here.post(url, data={"name": "Changed", "csrf_token": token})
        assert refused.status_code == 403 and "Reload" in refused.text
    assert projects.get(project_id).name == "Main"
    assert here.post(url, data={"name": "Changed"}, headers={"X-CSRFToken": own}).status_code == 303


def test_pages_have_a_strict_policy_and_are_not_cached(admin_client):
    headers = admin_client.get("/account").headers
    policy = headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert (headers["X-Content-Type-Options"], headers["Cache-Control"]) == ("nosniff", "no-store")


def test_pages_are_compressed_for_browsers_that_ask(admin_client):
    packed = admin_client.get("/account", headers={"Accept-Encoding": "gzip"})
    assert b"Your account" in gzip.decompress(packed.data) and "Accept-Encoding" in packed.vary
    assert "Your account" in admin_client.get("/account").text


def test_errors_are_pages_that_say_what_happened(admin_client, client_of, person):
    for response, status in (
        (admin_client.get("/no/such/page"), 404),
        (admin_client.get("/auth/sign-out"), 405),
        (admin_client.post(f"/admin/users/{10**30}/enable"), 404),
        (client_of(person("owner")).get("/admin/users"), 403),
    ):
        assert response.status_code == status and re.search(r"data-problem>\w", response.text)


def test_a_fault_shows_a_page_without_its_details(app, admin_client, project_id, monkeypatch):
    monkeypatch.setitem(app.config, "PROPAGATE_EXCEPTIONS", False)
    monkeypatch.setattr(projects, "get", lambda _id: 1 / 0)
    page = admin_client.get(f"/p/{project_id}/members")
    assert page.status_code == 500 and "data-problem" in page.text and "division" not in page.text


def test_htmx_sends_the_whole_window_to_sign_in_and_back_to_its_page(client, project_id):
    headers = {"HX-Request": "true", "HX-Current-URL": f"http://localhost/p/{project_id}/keys"}
    response = client.get(f"/p/{project_id}/members", headers=headers)
    assert response.headers["HX-Redirect"] == f"/auth/sign-in?next=/p/{project_id}/keys"


@pytest.mark.parametrize(
    ("asked", "chosen"),
    [("zh-CN,zh;q=0.9,en;q=0.8", "zh_Hans"), ("de,ru;q=0.5,en;q=0.4", "ru"), ("ja;q=0, fr", "en"), ("", "en")],
)
def test_the_language_follows_the_browser(app, asked, chosen):
    with app.test_request_context(headers={"Accept-Language": asked}):
        assert locale.language() == chosen


def test_a_chosen_language_and_zone_win_over_the_browser(admin_client):
    def shown():
        return admin_client.get("/account", headers={"Accept-Language": "en"}).text

    admin_client.set_cookie("zone", "../../nonsense")
    assert "shown in UTC" in shown()
    admin_client.set_cookie("zone", "Asia/Tokyo")
    assert "shown in Asia/Tokyo" in shown()
    assert admin_client.post("/account", data={"name": "Me", "zone": "Mars/Base"}).status_code == 422
    admin_client.post("/account", data={"name": "Me", "zone": "Europe/Paris"})
    assert "shown in Europe/Paris" in shown()
    admin_client.post("/account", data={"name": "Me", "language": "ja"})
    assert '<html lang="ja"' in shown()
