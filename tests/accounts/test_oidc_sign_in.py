"""Signing in, joining and linking through a real OpenID Connect provider."""

import dataclasses
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, urlsplit

import pytest
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from joserfc.jwk import RSAKey
from sqlalchemy import select

from harness.seed import EMAIL
from jobs import oidc as oidc_jobs
from tests.accounts.single_sign_on import is_signed_in, path_of, text_of
from webapp.core.accounts import admission, identities, invitations, members, oidc, profile, roles, users
from webapp.core.accounts.access import Role
from webapp.core.admin import project_deletion
from webapp.infra.db import store


def count_users():
    return len(store.scalars(select(users.User.id)))


def test_a_verified_address_of_the_domain_joins_and_later_returns_under_another(sso, app, client, project_id):
    subject = sso.add_person("New@Example.org", name="  <b>New</b>\ncolleague")
    assert client.get(sso.callback(client, subject)).location == "/" and is_signed_in(client)
    user = users.get_by_email("new@example.org")
    assert (user.name, user.is_admin, user.last_project_id) == ("<b>New</b> colleague", False, project_id)
    assert members.actor_for(user, project_id).role == "chatter"

    sso.add_person("renamed@elsewhere.example", subject)
    again = app.test_client()
    assert again.get(sso.callback(again, subject, "/auth/oidc?next=/account")).location == "/account"
    assert "Linked to renamed@elsewhere.example at Acme ID" in again.get("/account").text and count_users() == 2
    assert again.post("/auth/login", json={"email": user.email, "password": ""}).status_code == 401


@pytest.mark.sqlite_only
def test_nobody_else_joins(sso, client):
    for email, claims, reason in (
        ("new@example.org", {"email_verified": False}, "does not vouch"),
        ("new@example.org", {"email_verified": "false"}, "does not vouch"),
        ("new@example.org", {"email_verified": None}, "does not vouch"),
        ("new@sub.example.org", {}, "Ask for an invitation"),
        ("new@notexample.org", {}, "Ask for an invitation"),
        ("new@other.example@example.org", {}, "did not give your e-mail"),
        (None, {}, "did not give your e-mail"),
    ):
        assert reason in sso.sign_in(client, sso.add_person(email, **claims)), email
    assert not is_signed_in(client) and count_users() == 1


@pytest.mark.parametrize(
    ("issuer", "sources", "domain"),
    [
        (oidc_jobs.GOOGLE, [{"email": "a@example.org", "email_verified": True}], ""),
        (oidc_jobs.GOOGLE, [{"email": "a@example.org", "email_verified": True, "hd": "example.org"}], "example.org"),
        ("other", [{"email": "a@example.net", "email_verified": True, "hd": "example.org"}], "example.net"),
        ("other", [{"email": "a@example.org", "xms_edov": True}], "example.org"),
        ("other", [{}, {"email": "a@Bücher.example", "email_verified": "true"}], "xn--bcher-kva.example"),
        ("other", [{"email_verified": True}, {"email": "a@example.org"}], ""),
        ("other", [{"email": ["a@example.org"], "email_verified": True, "name": 7}], ""),
    ],
)
def test_which_domain_a_provider_vouches_for(issuer, sources, domain):
    person = oidc_jobs.describe_person(issuer, [{"sub": "1", **claims} for claims in sources])
    assert person["verified_domain"] == domain


def test_an_existing_account_is_linked_from_inside_and_never_by_its_address(sso, client, admin_client):
    subject = sso.add_person(EMAIL)
    assert "already an account" in sso.sign_in(client, subject) and not is_signed_in(client)
    assert "your account is linked" in sso.link(admin_client, subject)
    sso.sign_in(client, subject)
    assert client.get("/admin/users").status_code == 200

    admin_client.post("/account/unlink")
    client.post("/auth/sign-out")
    assert "already an account" in sso.sign_in(client, subject)
    log = admin_client.get("/admin/audit?kind=identity").text
    assert f"none → {EMAIL}" in log and f"{EMAIL} → none" in log


def test_an_identity_has_one_user_and_a_user_one_identity(sso, admin, admin_client, client_of, person):
    sso.link(admin_client, subject := sso.add_person("first@example.org"))
    assert "another user" in sso.link(client_of(person("member")), subject)
    assert "a different account" in sso.link(admin_client, sso.add_person("second@example.org"))
    assert [(row.user_id, row.subject) for row in store.scalars(select(identities.Identity))] == [(admin.id, subject)]


@pytest.mark.sqlite_only
def test_only_an_administrator_unlinks_someone_without_a_password(sso, client, admin_client):
    sso.sign_in(client, sso.add_person("new@example.org"))
    user = users.get_by_email("new@example.org")
    assert "stays linked" in client.post("/account/unlink", follow_redirects=True).text
    assert "Linked to new@example.org" in admin_client.get(f"/admin/users/{user.id}").text
    admin_client.post(f"/admin/users/{user.id}/unlink")
    assert identities.find_for(user.id) is None


def test_an_invitation_admits_any_domain_and_counts_each_person(sso, app, admin, acting, project_id):
    link = invitations.create(acting(admin), Role.MEMBER, max_uses=2)
    inside, outside = sso.add_person("in@example.org"), sso.add_person("out@example.net", email_verified=False)
    late = app.test_client()
    token = link.partition("=")[2]
    too_late = sso.callback(late, sso.add_person("late@example.net"), f"/auth/oidc/join?token={token}")
    for subject in (inside, inside, outside):
        sso.follow(client := app.test_client(), subject, link)
        assert is_signed_in(client)
    for email in ("in@example.org", "out@example.net"):
        assert members.actor_for(users.get_by_email(email), project_id).role == "member"
    assert late.get(too_late).status_code == 410 and count_users() == 3


@pytest.mark.sqlite_only
def test_an_invited_newcomer_starts_in_that_project_and_joins_the_default_too(sso, client, admin, project_id):
    other = members.create_project(admin, "Other").id
    sso.follow(client, sso.add_person("new@example.org"), invitations.create(members.actor_for(admin, other), "viewer"))
    user = users.get_by_email("new@example.org")
    assert user.last_project_id == other and {each.id for each in members.list_projects(user)} == {other, project_id}


def test_removed_disabled_and_deleted_people_stay_out(sso, app, admin, acting, person):
    def attempt(subject):
        text = sso.sign_in(client := app.test_client(), subject)
        return is_signed_in(client), text

    attempt(subject := sso.add_person("new@example.org"))
    user = users.get_by_email("new@example.org")
    roles.remove_member(acting(admin), user.id)
    assert attempt(subject)[0] and members.list_projects(user) == []

    roles.disable(acting(admin), user.id)
    signed_in, text = attempt(subject)
    assert not signed_in and "disabled" in text

    roles.delete_user(acting(admin), user.id)
    assert store.scalars(select(identities.Identity)) == []
    assert not attempt(sso.add_person("renamed@example.org", subject))[0]
    assert not attempt(sso.add_person("new@example.org"))[0]

    sso.follow(client := app.test_client(), subject, invitations.create(acting(admin), Role.VIEWER))
    assert is_signed_in(client) and users.get_by_email("renamed@example.org").id != user.id


@pytest.mark.sqlite_only
def test_nobody_joins_a_deleted_project(sso, client, admin_client, actor):
    project_deletion.delete_project(actor)
    assert "Ask for an invitation" in sso.sign_in(client, sso.add_person("new@example.org"))
    assert "project was deleted" in admin_client.get("/admin/sign-on").text


def test_two_tabs_at_once_make_one_account(sso):
    claims = identities.Claims(sso.provider.url, "subject", "new@example.org", "", "example.org", "")
    with ThreadPoolExecutor(4) as pool:
        assert len({user.id for user in pool.map(admission.admit, [claims] * 4)}) == 1


def test_a_link_from_an_administrator_replaces_every_other_way_in_once(sso, app, client, client_of, person, admin):
    earlier = client_of(user := person("member"))
    sso.link(earlier, sso.add_person("old@example.net"))
    link = profile.password_link(users.actor_of(admin), user)
    sso.follow(client, subject := sso.add_person("new@example.net"), link)
    assert user.email in client.get("/account").text and not is_signed_in(earlier)
    assert (identities.find_for(user.id).subject, users.get(user.id).password_hash) == (subject, "")

    link = profile.password_link(users.actor_of(admin), users.get(user.id))
    sso.follow(app.test_client(), subject, link)
    assert app.test_client().get(path_of(link)).status_code == 410


@pytest.mark.sqlite_only
def test_an_answer_works_once_and_only_in_the_browser_that_asked(sso, app, client):
    subject, other = sso.add_person("new@example.org"), app.test_client()
    first_tab, _second_tab, _elsewhere = (sso.callback(each, subject) for each in (client, client, other))
    copy = app.test_client()
    copy.set_cookie("af_session", client.get_cookie("af_session").value)
    assert "another browser" in other.get(first_tab, follow_redirects=True).text and not is_signed_in(other)
    client.get(first_tab)
    copy.get(first_tab)
    assert is_signed_in(client) and not is_signed_in(copy)


@pytest.mark.sqlite_only
def test_the_exchange_is_bound_by_pkce_and_a_nonce(sso, client, monkeypatch):
    bodies, send = [], oidc_jobs._send
    monkeypatch.setattr(oidc_jobs, "_send", lambda *call: bodies.extend(filter(None, call[4:])) or send(*call))
    asked = parse_qs(urlsplit(url := sso.leave(client)).query)
    answer = sso.provider.answer(url.replace(asked["nonce"][0], "another"), sub=sso.add_person("new@example.org"))
    assert "did not complete" in client.get(path_of(answer), follow_redirects=True).text and not is_signed_in(client)
    (verifier,) = parse_qs(bodies[0].decode())["code_verifier"]
    assert asked["code_challenge"] == [create_s256_code_challenge(verifier)]
    assert asked["redirect_uri"] == [oidc.redirect_uri()]


@pytest.mark.sqlite_only
def test_a_token_that_the_providers_keys_did_not_sign_is_refused(sso, client, monkeypatch):
    send = oidc_jobs._send

    def with_another_key(*call):
        response = send(*call)
        if not response.url.endswith("/jwks"):
            return response
        (key,) = json.loads(response.body)["keys"]
        other = RSAKey.generate_key(2048, {"kid": key["kid"]}).as_dict(private=False)
        return dataclasses.replace(response, body=json.dumps({"keys": [other]}).encode())

    monkeypatch.setattr(oidc_jobs, "_send", with_another_key)
    assert "bad_signature" in sso.sign_in(client, sso.add_person("new@example.org")) and count_users() == 1


@pytest.mark.sqlite_only
def test_each_failure_on_the_way_is_explained(sso, client):
    subject = sso.add_person("new@example.org")
    state = parse_qs(urlsplit(url := sso.leave(client)).query)["state"][0]
    denied = path_of(sso.provider.answer(url, action="deny")) + f"&state={state}"  # this provider leaves it out
    assert "was cancelled" in client.get(denied, follow_redirects=True).text

    elsewhere = client.post("/auth/oidc", headers={"Origin": "http://localhost"}, follow_redirects=True)
    assert "Open http://127.0.0.1:8000 and" in text_of(elsewhere)

    under_way = sso.callback(client, subject)
    sso.configure(secret="a wrong secret")
    assert "changed meanwhile" in client.get(under_way, follow_redirects=True).text
    assert "invalid_client" in sso.sign_in(client, subject)

    sso.admin_client.post("/admin/sign-on/off")
    assert "not set up" in client.post("/auth/oidc", follow_redirects=True).text and count_users() == 1


@pytest.mark.sqlite_only
def test_signing_in_never_leads_to_another_site(sso, client):
    callback = sso.callback(client, sso.add_person("new@example.org"), "/auth/oidc?next=//elsewhere.example")
    assert client.get(callback).location == "/"
