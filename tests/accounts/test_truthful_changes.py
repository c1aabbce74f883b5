"""Changes to people and their access do what their pages say."""

from urllib.parse import parse_qs, urlsplit

import pytest

from harness import seed
from harness.forms import OpenForm
from webapp.core.accounts import invitations, keys, members, profile, roles, users
from webapp.core.accounts.access import Role
from webapp.core.admin import project_creation
from webapp.core.inbox import access_requests
from webapp.core.notify import channels
from webapp.core.notify.base import Target
from webapp.core.tools import whitelist
from webapp.core.tools.mcp import catalogue, servers
from webapp.core.tools.mcp.connection import Connection
from webapp.infra.db import store
from webapp.infra.errors import Forbidden, Gone, Invalid


@pytest.fixture
def person(project_id):
    return seed.add_user("person@example.com", project_id)


def token_of(link):
    return parse_qs(urlsplit(link).query)["token"][0]


def test_a_password_link_ends_with_a_newer_one_and_with_disabling(admin, person):
    actor = users.actor_of(admin)
    older, newer = (token_of(profile.password_link(actor, person)) for _link in range(2))
    assert profile.get_user_by_reset_token(newer).id == person.id
    with pytest.raises(Gone):
        profile.get_user_by_reset_token(older)
    roles.disable(actor, person.id)
    roles.enable(actor, person.id)
    with pytest.raises(Gone):
        profile.get_user_by_reset_token(newer)


@pytest.mark.parametrize(
    "typed", ["bob@example.com,", "<bob@example.com>", "bob@example..com", "mailto:bob@example.com"]
)
def test_an_address_with_stray_signs_is_refused(admin_client, typed):
    assert admin_client.post("/admin/users/new", data={"email": typed}).status_code == 422


def test_an_account_is_corrected_and_deleted_and_its_id_is_never_used_again(admin_client, client_of, person):
    theirs, form = client_of(person), OpenForm(admin_client, f"/admin/users/{person.id}", "email")
    assert "already an account" in form.submit(email=seed.EMAIL).text
    form.submit(email="Right@example.com")
    assert users.get(person.id).email == "right@example.com"
    admin_client.post(f"{form.url}/delete")
    assert theirs.get("/account").status_code in (302, 303) and admin_client.get(form.url).status_code == 404
    assert "right@" not in admin_client.get("/admin/users").text
    assert seed.add_user("right@example.com").id != person.id


def test_a_projects_only_owner_is_not_deleted(admin_client, person):
    project_creation.create_project(person, "Theirs")
    page = admin_client.post(f"/admin/users/{person.id}/delete", follow_redirects=True).text
    assert "only owner of “Theirs”" in page and users.get(person.id).is_active


def test_a_former_owners_key_makes_no_notify_channel(actor, person):
    roles.change(actor, person.id, Role.OWNER)
    key = keys.authenticate(keys.create(members.actor_for(person, actor.project_id), "Mine", ["employees:write"])[1])
    channels.create(key, "one", target := Target("webhook", "https://hooks.example.com/a"))
    roles.change(actor, person.id, Role.MEMBER)
    with pytest.raises(Forbidden, match="no longer an owner"):
        channels.create(key, "two", target)


def test_an_administrator_who_is_taken_off_a_project_keeps_their_keys(admin, admin_client, actor, person):
    roles.set_admin(actor, person.id, True)
    secret = keys.create(members.actor_for(users.get(person.id), actor.project_id), "Mine", ["tasks:read"])[1]
    page = admin_client.post(f"/p/{actor.project_id}/members/{person.id}/remove", follow_redirects=True).text
    assert "they keep access" in page and keys.authenticate(secret)


@pytest.mark.parametrize(("invited_as", "role"), [(Role.OWNER, Role.OWNER), (Role.VIEWER, Role.MEMBER)])
def test_an_invitation_raises_a_role_and_never_lowers_one(admin, project_id, person, invited_as, role):
    invitations.accept(token_of(invitations.create(members.actor_for(admin, project_id), invited_as)), person)
    assert members.actor_for(person, project_id).role == role


def test_a_request_for_access_reaches_an_administrator_in_another_project(admin_client, client_of, project_id, person):
    theirs = project_creation.create_project(person, "Theirs").id
    access_requests.ask(theirs, "assistant", [(whitelist.Category.HTTP, "example.com")])
    page = admin_client.get(f"/p/{project_id}/inbox").text
    assert "asks to visit example.com" in page and "Theirs ·" in page
    assert "example.com</a>" not in client_of(person).get(f"/p/{project_id}/inbox").text


def test_a_change_of_language_is_confirmed_in_the_new_one(admin_client):
    page = admin_client.post("/account", data={"name": "A", "language": "ru"}, follow_redirects=True).text
    assert "Your account is saved." not in page and 'lang="ru"' in page


def test_allowed_access_takes_a_list_and_refuses_what_could_not_work(admin_client, project_id):
    url = f"/p/{project_id}/whitelist"
    admin_client.post(url, data={"value": "https://a.example.com/x, https://b.example.com"})
    for path, value in (("", "c.example.com 999.1.1.1"), ("", "localhost:8000"), ("/file", "/no/such/folder")):
        assert admin_client.post(url + path, data={"value": value}).status_code == 422, value
    assert list(whitelist.entries(project_id, whitelist.Category.HTTP)) == ["a.example.com", "b.example.com"]


def test_a_server_that_is_off_hides_a_shared_one_and_sharing_ends_where_it_began(admin, project_id):
    here, there = (
        members.actor_for(admin, each) for each in (project_id, project_creation.create_project(admin, "B").id)
    )
    own = servers.add(here, "crm", Connection(url="https://own.example.com/mcp"))
    shared = servers.add(there, "crm", connection := Connection(url="https://shared.example.com/mcp"), shared=True)
    servers.set_enabled(here, own.id, False)
    assert catalogue.list_enabled_servers(project_id) == []
    servers.remove(here, own.id)
    with pytest.raises(Invalid, match="Another project added"):
        servers.change(here, shared.id, connection, shared=False, seconds=60)
    assert servers.change(there, shared.id, connection, shared=False, seconds=60).project_id == there.project_id


def test_a_channel_is_renamed_and_forgets_its_old_addresss_error(admin_client, actor):
    made = admin_client.post(
        f"/p/{actor.project_id}/notify/new/webhook",
        data={"name": "old", "url": "https://a.example.com/x"},
        follow_redirects=True,
    )
    channel = channels.get_by_name(actor.project_id, "old")
    assert channel.target.secret.startswith("whsec_") and channel.target.secret in made.text
    assert channel.target.secret not in admin_client.get(f"/p/{actor.project_id}/notify").text
    channels.record_delivery(channel.id, Invalid("No such hook"))
    form = OpenForm(admin_client, f"/p/{actor.project_id}/notify/channels/old", "url")
    form.submit(name="new", url="https://a.example.com/y")
    assert (
        store.find(channels.NotifyChannel, channel.id).name,
        channels.get_by_name(actor.project_id, "new").last_error,
    ) == ("new", None)


def test_the_palette_has_prices_limits_language_and_the_log(admin_client, project_id):
    for word in ("Prices", "Limits", "Language", "Audit log"):
        assert word in admin_client.get(f"/p/{project_id}/jump?q={word[:4]}").text
