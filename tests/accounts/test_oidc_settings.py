"""Setting single sign-on up, and turning passwords off."""

import contextlib
import dataclasses
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.forms import OpenForm
from harness.seed import EMAIL, PASSWORD
from jobs import oidc as oidc_jobs
from tests.accounts.single_sign_on import SETTINGS, is_signed_in, path_of, text_of
from webapp.core.accounts import installation, invitations, oidc, passwords, profile, roles, users
from webapp.core.accounts.access import Actor, Role
from webapp.infra import crypto
from webapp.infra.db import options
from webapp.infra.errors import Conflict, Invalid

TURN_OFF = f"{SETTINGS}/passwords/off"


@pytest.fixture
def passwords_off(sso, admin_client):
    """The value is the administrator's subject."""
    sso.link(admin_client, subject := sso.add_person(EMAIL))
    admin_client.post(TURN_OFF)
    assert not passwords.are_on()
    return subject


def change_discovery(monkeypatch, **changes):
    send = oidc_jobs._send

    def changed(*call):
        response = send(*call)
        if not response.url.endswith(oidc.DISCOVERY_PATH):
            return response
        return dataclasses.replace(response, body=json.dumps(json.loads(response.body) | changes).encode())

    monkeypatch.setattr(oidc_jobs, "_send", changed)


def test_the_secret_is_stored_encrypted_and_the_log_says_what_changed(sso, admin_client):
    client = oidc.get_provider().client
    sso.configure(domains="@Example.org;example.net, example.org", role="member", issuer=f"{client.issuer}/")
    assert oidc.get_provider().client == client
    page, log = admin_client.get(SETTINGS).text, admin_client.get("/admin/audit?kind=oidc").text
    assert crypto.decrypt(client.encrypted_secret) not in page + log + repr(options.get("oidc"))
    assert "http://127.0.0.1:8000/auth/oidc/callback" in page
    assert "example.org → example.org, example.net" in log and "chatter → member" in log
    assert log.count("A new client secret was entered") == 1


@pytest.mark.sqlite_only
def test_a_mistake_is_refused_and_loses_nothing(sso, admin_client):
    before = oidc.get_provider()
    for fields, reason in (
        ({"issuer": "http://login.example.com"}, "starting with https"),
        ({"issuer": f"{sso.provider.url}/nothing"}, "no OpenID Connect discovery document"),
        ({"issuer": f"{sso.provider.url}/other", "secret": ""}, "Paste this"),
        ({"domains": "*.example.org"}, "is not a domain"),
        ({"project_id": ""}, "Choose the project"),
        ({"role": "owner"}, "Choose one of"),
    ):
        refused = sso.configure(**{"secret": "typed-secret", "name": "Typed name"} | fields)
        assert refused.status_code == 422 and reason in refused.text, fields
        assert "Typed name" in refused.text and "typed-secret" not in refused.text
    assert oidc.get_provider() == before

    form = OpenForm(admin_client, SETTINGS, "issuer")
    form.submit(issuer="nonsense", secret="typed-secret")
    assert form.submit(issuer=sso.provider.url + oidc.DISCOVERY_PATH).status_code == 303
    assert crypto.decrypt(oidc.get_provider().client.encrypted_secret) == "typed-secret"


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"issuer": "https://login.example.com/{tenantid}"}, "names another issuer"),
        ({"token_endpoint": "http://login.example.com/token"}, "not safe"),
        ({"authorization_endpoint": "javascript:void(0)"}, "not safe"),
        ({"jwks_uri": None}, "no OpenID Connect discovery document"),
    ],
)
def test_an_unusable_discovery_document_is_refused(sso, monkeypatch, changes, reason):
    change_discovery(monkeypatch, **changes)
    assert reason in sso.configure(secret="another").text


@pytest.mark.sqlite_only
def test_a_provider_that_takes_the_secret_only_in_the_body_works(sso, client, monkeypatch):
    change_discovery(monkeypatch, token_endpoint_auth_methods_supported=["client_secret_post"])
    sso.configure(**sso.provider.register(oidc.redirect_uri(), token_endpoint_auth_method="client_secret_post"))
    sso.sign_in(client, sso.add_person("new@example.org"))
    assert is_signed_in(client)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("aB.@*,; /:[1é。\n", max_size=20))
def test_any_text_gives_plain_domains_or_an_error(text):
    with contextlib.suppress(Invalid):
        domains = oidc.parse_domains(text)
        assert all(domain.isascii() and "." in domain for domain in domains)
        assert oidc.parse_domains(", ".join(domains)) == domains


def test_passwords_go_off_only_after_the_administrator_has_used_these_very_settings(sso, admin, admin_client):
    def is_refused():
        return "Test the sign-in" in admin_client.post(TURN_OFF, follow_redirects=True).text and passwords.are_on()

    assert is_refused()
    sso.link(admin_client, subject := sso.add_person(EMAIL))
    sso.configure(**sso.provider.register(oidc.redirect_uri()))
    assert is_refused()
    sso.link(admin_client, subject)
    installation.configure(users.actor_of(admin), "https://crewhall.example.com", "everyone", "everyone")
    assert is_refused()
    installation.configure(users.actor_of(admin), "", "everyone", "everyone")
    assert not is_refused() and "Passwords: on → off" in admin_client.get("/admin/audit").text


def test_with_passwords_off_no_path_takes_one(passwords_off, client, admin, admin_client, acting, crewhall):
    invitation = path_of(invitations.create(acting(admin), Role.VIEWER))
    reset = path_of(profile.password_link(users.actor_of(admin), admin))
    for page in ("/auth/sign-in", invitation, reset):
        text = client.get(page).text
        assert "Continue with Acme ID" in text and 'type="password"' not in text
    credentials, new = {"email": EMAIL, "password": PASSWORD}, {"password": PASSWORD * 2}
    for refused in (
        client.post("/auth/sign-in", data=credentials),
        client.post("/auth/login", json=credentials),
        client.post(invitation, data={"email": "new@example.com", **new}),
        client.post(reset, data=new),
        admin_client.get("/account/password"),
        admin_client.post("/account/password", data={"current": PASSWORD, **new}),
    ):
        assert refused.status_code == 403 and "Passwords are turned off" in refused.text
    for line in (f"users reset-password {EMAIL}", "users add new@example.com"):
        assert "allow-passwords" in crewhall(line).stderr
    assert "Change password" not in admin_client.get("/account").text
    assert not is_signed_in(client) and users.find_by_email("new@example.com") is None
    assert users.get(admin.id).password_hash == admin.password_hash


def test_with_passwords_off_nothing_takes_away_the_last_administrators_way_in(
    passwords_off, sso, client, admin, admin_client, person, client_of
):
    before, second = oidc.get_provider(), person(None, is_admin=True)
    for refused in (
        sso.configure(secret="a wrong secret"),
        admin_client.post(f"{SETTINGS}/off", follow_redirects=True),
        OpenForm(admin_client, "/admin/settings", "public_url").submit(public_url="https://crewhall.example.com"),
    ):
        assert "Turn passwords on first" in refused.text
    for page in ("/account/unlink", f"/admin/users/{admin.id}/unlink"):
        assert "stays linked" in admin_client.post(page, follow_redirects=True).text
    for change in (roles.disable, roles.delete_user, lambda *who: roles.set_admin(*who, False)):
        with pytest.raises(Conflict, match="no other administrator"):
            change(Actor.command_line(), admin.id)
    assert oidc.get_provider() == before and sso.configure(domains="example.net").status_code == 303
    sso.sign_in(client, passwords_off)
    assert client.get(SETTINGS).status_code == 200

    sso.link(client_of(second), sso.add_person(second.email))
    roles.set_admin(Actor.command_line(), admin.id, False)
    assert client.get(SETTINGS).status_code == 403


@pytest.mark.sqlite_only
def test_with_passwords_off_a_new_user_gets_a_sign_in_link(passwords_off, sso, client, admin_client):
    page = admin_client.post("/admin/users/new", data={"email": "new@example.net"}, follow_redirects=True).text
    assert "Sign-in link for new@example.net" in page and "account: 1." in admin_client.get(SETTINGS).text
    sso.follow(client, sso.add_person("other@example.net"), re.search(r"http\S+/auth/password\?[^\"]+", page)[0])
    assert "new@example.net" in client.get("/account").text


@pytest.mark.sqlite_only
def test_the_command_line_turns_passwords_back_on(passwords_off, crewhall, client):
    assert crewhall("users allow-passwords").exit_code == 0
    assert client.post("/auth/login", json={"email": EMAIL, "password": PASSWORD}).status_code == 200


@pytest.mark.sqlite_only
def test_an_administrator_without_a_password_cannot_break_their_own_way_in(sso, client, actor):
    sso.sign_in(client, sso.add_person("new@example.org"))
    roles.set_admin(actor, users.get_by_email("new@example.org").id, True)
    assert "You have no password" in text_of(client.post(f"{SETTINGS}/off", follow_redirects=True))
    assert "You have no password" in OpenForm(client, SETTINGS, "issuer").submit(secret="a wrong secret").text
