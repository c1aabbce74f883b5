import contextlib
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.forms import OpenForm
from harness.seed import EMAIL, PASSWORD
from webapp.core.accounts import invitations, members, users
from webapp.core.accounts.access import Role
from webapp.infra import clock
from webapp.infra.errors import Gone


@pytest.fixture
def link(admin, acting):
    return invitations.create(acting(admin), Role.VIEWER, "A colleague")


def token_of(link):
    return link.partition("?token=")[2]


def test_a_stranger_joins_with_a_new_account_and_uses_the_link_up(app, client, link, project_id):
    assert "Main" in client.get(link).text
    client.post(link, data={"name": "New", "email": " New@Example.com ", "password": PASSWORD})
    user = users.get_by_email("new@example.com")
    assert members.actor_for(user, project_id).role == "viewer" and not user.is_admin
    assert client.get(f"http://127.0.0.1:8000/p/{project_id}/members").status_code == 200
    assert app.test_client().get(link).status_code == 410


def test_a_taken_address_changes_nothing_and_keeps_the_link(client, link, admin):
    refused = client.post(link, data={"name": "Typed name", "email": EMAIL.upper(), "password": "another password"})
    assert refused.status_code == 422 and "already an account" in refused.text and "Typed name" in refused.text
    assert users.get(admin.id).password_hash == admin.password_hash
    assert client.get(link).status_code == 200


def test_a_member_who_opens_a_link_keeps_their_role_and_leaves_it_unused(link, person, project_id):
    member = person("member")
    invitations.accept(token_of(link), member)
    assert members.actor_for(member, project_id).role == "member"
    assert invitations.get_by_token(token_of(link)).note == "A colleague"


def test_of_several_who_open_a_link_at_once_one_joins(link, person):
    people = [person(None) for _ in range(4)]

    def accept(user):
        with contextlib.suppress(Gone):
            invitations.accept(token_of(link), user)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(accept, people))
    assert sum(bool(members.list_projects(user)) for user in people) == 1


def test_a_link_for_several_shows_its_uses_and_ends_with_the_last(app, admin_client, project_id):
    page = f"/p/{project_id}/members"
    OpenForm(admin_client, page, "max_uses").submit(role="chatter", max_uses="3")
    link = re.search(r"http\S+/join\?token=\w+", html := admin_client.get(page).text)[0]
    assert "up to a limit of 3" in html and "Chat user" in app.test_client().get(link).text
    for used in range(3):
        assert f"{used} used, {3 - used} left" in admin_client.get(page).text
        joined = app.test_client().post(link, data={"email": f"new{used}@example.com", "password": PASSWORD})
        user = users.get_by_email(f"new{used}@example.com")
        assert (joined.location, user.last_project_id) == (f"/p/{project_id}/chat", project_id)
        assert members.actor_for(user, project_id).role == "chatter"
    assert app.test_client().get(link).status_code == 410


def test_a_crowd_that_joins_at_once_stays_within_the_limit(admin, acting, person):
    token = token_of(invitations.create(acting(admin), Role.CHATTER, max_uses=5))
    people = [person(None) for _ in range(8)]

    def accept(user):
        with contextlib.suppress(Gone):
            invitations.accept(token, user)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(accept, [user for user in people for _double_click in range(2)]))
    assert sum(bool(members.list_projects(user)) for user in people) == 5


def test_a_partly_used_link_is_cancelled_and_its_people_stay(admin, acting, person, project_id):
    token = token_of(invitations.create(acting(admin), Role.CHATTER, max_uses=5))
    invitations.accept(token, first := person(None))
    invitations.cancel(acting(admin), invitations.get_by_token(token).id)
    with pytest.raises(Gone):
        invitations.accept(token, person(None))
    assert members.actor_for(first, project_id).role == "chatter"


@pytest.mark.sqlite_only
def test_a_bad_limit_is_refused_and_the_form_kept(admin_client, admin, acting, project_id):
    form = OpenForm(admin_client, f"/p/{project_id}/members", "max_uses")
    for role, limit, reason in (
        ("member", "0", "from 1 to"),
        ("member", "9" * 30, "from 1 to"),
        ("member", "many", "whole number"),
        ("owner", "2", "one at a time"),
    ):
        refused = form.submit(role=role, max_uses=limit, note="Sales")
        assert refused.status_code == 422 and reason in refused.text and form.values["note"] == ["Sales"]
    assert invitations.list_open(acting(admin)) == []


def test_a_cancelled_or_old_link_is_gone(link, admin, acting, monkeypatch):
    old = invitations.create(acting(admin), Role.MEMBER)
    invitations.cancel(acting(admin), invitations.get_by_token(token_of(link)).id)
    with pytest.raises(Gone):
        invitations.get_by_token(token_of(link))
    later = clock.now() + 7 * clock.DAY + 1
    monkeypatch.setattr(clock, "now", lambda: later)
    with pytest.raises(Gone):
        invitations.get_by_token(token_of(old))
