import pytest
from sqlalchemy import select

from webapp.core import files
from webapp.core.accounts import installation, keys, members, projects, users
from webapp.core.admin import project_creation, project_deletion
from webapp.core.chats import channels
from webapp.core.chats.tasks import Source
from webapp.core.workspaces import intake, workspaces
from webapp.infra.db import store
from webapp.infra.db.columns import Base

BROWSER = {"Accept": "text/html"}


def rows_of(project_id):
    """The tables that hold anything of the project."""
    return {
        table.name
        for table in Base.metadata.tables.values()
        if project_id in repr([list(row) for row in store.rows(select(table))])
    }


def fill(actor):
    (workspace,) = workspaces.list_recent(actor)
    for text in ("one", "two", "three"):
        intake.accept(actor, channels.group(actor.project_id, workspace.id), text, source=Source.PAGE)
    scope = workspaces.get(actor, workspace.id).scope
    files.write(scope, "notes.txt", b"notes")
    keys.create(actor, "Key", ["tasks:read"])
    return scope.folder


def test_deleting_a_project_leaves_only_its_audit_rows_and_spares_the_others(
    admin, admin_client, project_id, monkeypatch
):
    monkeypatch.setattr(store, "BATCH", 2)
    other = project_creation.create_project(admin, "Other").id
    doomed, spared = (fill(members.actor_for(admin, each)) for each in (project_id, other))
    before, url = rows_of(other), f"/p/{project_id}/settings/delete"
    assert admin_client.post(url, data={"confirmation": "Other"}).status_code == 422 and doomed.exists()
    assert admin_client.post(url, data={"confirmation": "Main"}).status_code == 303
    assert (
        admin_client.get(f"/p/{project_id}/").status_code == 404
        and f"/p/{project_id}" not in admin_client.get("/p").text
    )
    assert rows_of(project_id).isdisjoint({"members", "keys", "invitations", "builds"})
    project_deletion.erase_deleted()
    assert rows_of(project_id) == {"audit"} and not doomed.parent.exists()
    assert rows_of(other) == before and spared.exists()


def test_an_owner_renames_a_project_and_sets_its_plan_default(admin_client, project_id):
    url = f"/p/{project_id}/settings"
    assert admin_client.post(url, data={"name": "x" * 101}).status_code == 422
    admin_client.post(url, data={"name": "  <b>Sales</b>\n team ", "plan_mode": "true"})
    project = projects.get(project_id)
    assert (project.name, project.plan_mode) == ("<b>Sales</b> team", True)
    assert "<b>" not in admin_client.get(url).text


def test_people_create_projects_once_an_administrator_allows_it(admin_client, client_of, person):
    user = person(None)
    theirs = client_of(user)
    assert theirs.post("/p/new", data={"name": "Mine"}).status_code == 403
    admin_client.post("/admin/settings", data={"projects": "everyone", "builds": "administrators"})
    assert theirs.post("/p/new", data={"name": "Mine"}).status_code == 303
    assert [project.name for project in members.list_projects(user)] == ["Mine"]
    assert not installation.may_create(user, "builds")


def test_the_start_page_leads_to_the_last_project_also_in_another_browser(client, client_of, admin, person):
    second = members.create_project(admin, "Second").id
    client_of(admin).get(f"/p/{second}/members", headers=BROWSER)
    assert second in client_of(admin).get("/").location
    assert "not in a project yet" in client_of(person(None)).get("/", follow_redirects=True).text
    assert client.get("/").location == "/auth/sign-in"


def test_leaving_as_the_last_owner_is_explained_on_the_page(admin_client, project_id):
    page = admin_client.post(f"/p/{project_id}/members/leave", follow_redirects=True)
    assert "Make someone else an owner first" in page.text


@pytest.mark.sqlite_only
def test_the_public_address_begins_every_link(admin_client, admin):
    def save(address):
        form = {"public_url": address, "projects": "everyone", "builds": "everyone"}
        return admin_client.post("/admin/settings", data=form).status_code

    assert installation.is_loopback()
    for wrong in ("hall.example.com", "javascript:alert(1)", "https://a:b@example.com", "https://example.com/hall"):
        assert save(wrong) == 422
    assert save(" HTTPS://Hall.Example.com/ ") == 303
    assert installation.public_url() == "https://hall.example.com" and not installation.is_loopback()


def test_users_are_found_by_any_part_of_their_name_or_address(admin, person):
    person("viewer")

    def found(text):
        return [user.name for (user,) in users.page(users.actor_of(admin), text, 1).rows]

    assert (found("IEW"), found("%"), found("\x00")) == (["viewer0"], [], [])
