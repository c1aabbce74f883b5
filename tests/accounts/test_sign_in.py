import re

import pytest

from harness.seed import EMAIL, PASSWORD
from webapp.core.accounts import passwords, profile, roles, users
from webapp.core.admin import setup
from webapp.infra import clock
from webapp.infra.redis import bus

pytestmark = pytest.mark.sqlite_only
NEW = "quite another passphrase"


def sign_in(client, password=PASSWORD, email=EMAIL, **options):
    return client.post("/auth/login", json={"email": email, "password": password}, **options)


def is_signed_in(client):
    return client.get("/account").status_code == 200


def test_the_set_up_link_works_once_and_only_with_its_token(app, client):
    link, form = setup.link(), {"email": EMAIL, "password": PASSWORD}
    assert client.post("/setup?token=guess", data=form).status_code == 403
    short = client.post(link, data=form | {"password": "short"})
    assert short.status_code == 422 and EMAIL in short.text and not users.any_exist()
    assert client.post(link, data=form).status_code == 303
    assert users.get_by_email(EMAIL).is_admin and setup.link() is None
    app.test_client().post(link, data=form | {"email": "second@example.com"})
    assert users.find_by_email("second@example.com") is None


def test_the_cookie_is_hidden_from_scripts_and_secure_over_https(app, admin):
    plain = sign_in(app.test_client(), email=f" {EMAIL.upper()} ").headers["Set-Cookie"]
    assert plain.startswith("af_session=") and "HttpOnly" in plain and "SameSite=Lax" in plain and "Secure" not in plain
    assert "Secure" in sign_in(app.test_client(), base_url="https://localhost").headers["Set-Cookie"]


@pytest.mark.settings(public_url="https://hall.example.com")
def test_the_cookie_is_secure_at_a_public_address_with_tls_and_still_works_locally(app, admin):
    assert "Secure" in sign_in(app.test_client(), base_url="http://hall.example.com").headers["Set-Cookie"]
    assert "Secure" not in sign_in(app.test_client()).headers["Set-Cookie"]


def test_a_wrong_password_and_an_unknown_address_get_the_same_answer(client, admin):
    wrong, unknown = sign_in(client, "wrong"), sign_in(client, email="nobody@example.com")
    assert wrong.status_code == unknown.status_code == 401 and wrong.json == unknown.json
    assert wrong.json["error"] == "unauthorized"


@pytest.mark.parametrize("body", ["[]", "{", '{"email": 1, "password": null}', '{"email": "\\ud800"}', "[" * 50_000])
def test_a_malformed_sign_in_is_a_400(client, body):
    refused = client.post("/auth/login", data=body, content_type="application/json")
    assert (refused.status_code, refused.json["error"]) == (400, "invalid")


def test_a_form_on_another_site_cannot_sign_a_browser_in(client, admin):
    body = f'{{"email": "{EMAIL}", "password": "{PASSWORD}"}}'
    assert client.post("/auth/login", data=body, content_type="text/plain").status_code >= 400
    assert not is_signed_in(client)


def test_guessing_is_stopped_without_locking_the_owner_out(app, client, admin):
    assert [sign_in(client, "wrong").status_code for _ in range(11)] == [401] * 10 + [429]
    assert sign_in(client).status_code == 429
    assert sign_in(app.test_client(), environ_base={"REMOTE_ADDR": "127.0.0.2"}).status_code == 200


def test_a_password_is_the_same_however_the_keyboard_spells_its_accents():
    assert passwords.matches(passwords.make_hash("caf\u00e9 au lait 42"), "cafe\u0301 au lait 42")


def test_a_disabled_user_is_told_so(client, admin, person):
    user = person("member")
    roles.disable(users.actor_of(admin), user.id)
    assert "disabled" in sign_in(client, email=user.email).json["message"]


def test_signing_in_returns_to_the_page_that_was_asked_for(client, project_id):
    wanted = f"/p/{project_id}/audit?kind=key"
    form = client.get(wanted).location
    assert client.post(form, data={"email": EMAIL, "password": PASSWORD}).location == wanted


@pytest.mark.parametrize("elsewhere", ["//example.com", "/\\example.com", "https://example.com", "/\t/example.com"])
def test_signing_in_never_leads_to_another_site(admin_client, elsewhere):
    assert admin_client.get("/auth/sign-in", query_string={"next": elsewhere}).location == "/"


def test_a_copied_cookie_dies_with_the_sign_out(app, admin_client):
    copy = app.test_client()
    copy.set_cookie("af_session", admin_client.get_cookie("af_session").value)
    assert is_signed_in(copy)
    admin_client.post("/auth/sign-out")
    assert not is_signed_in(copy)


def test_a_sign_in_lasts_thirty_days(admin_client, monkeypatch):
    later = clock.now() + 30 * clock.DAY + 1
    monkeypatch.setattr(clock, "now", lambda: later)
    assert not is_signed_in(admin_client)


def test_changing_the_password_needs_the_old_one_and_signs_other_browsers_out(client, client_of, admin):
    here, there = client_of(admin), client_of(admin)
    assert here.post("/account/password", data={"current": "wrong", "password": NEW}).status_code == 422
    assert here.post("/account/password", data={"current": PASSWORD, "password": NEW}).status_code == 303
    assert is_signed_in(here) and not is_signed_in(there)
    assert (sign_in(client).status_code, sign_in(client, NEW).status_code) == (401, 200)


def test_an_added_user_chooses_a_password_through_a_link_that_works_once(client, admin_client):
    shown = admin_client.post("/admin/users/new", data={"email": "new@example.com"}, follow_redirects=True).text
    link = re.search(r"/auth/password\?token=[\w.-]+", shown)[0]
    assert link not in admin_client.get("/admin/users").text
    assert client.post(link, data={"password": NEW}).status_code == 303 and is_signed_in(client)
    assert client.post(link, data={"password": PASSWORD}).status_code == 410
    assert sign_in(client, NEW, "new@example.com").status_code == 200


def test_a_password_link_dies_with_the_rights_of_its_issuer(client, admin, person):
    issuer = person(None, is_admin=True)
    link = profile.password_link(users.actor_of(issuer), admin)
    assert client.get(link).status_code == 200 and client.get(link + "x").status_code == 410
    roles.set_admin(users.actor_of(admin), issuer.id, False)
    assert client.get(link).status_code == 410


@pytest.mark.sqlite_only
def test_guessing_is_stopped_while_redis_is_away(core, client, admin, tmp_path):
    bus.connect(core.model_copy(update={"redis_url": f"unix://{tmp_path}/absent"}))
    assert [sign_in(client, "wrong").status_code for _ in range(11)] == [401] * 10 + [429]
