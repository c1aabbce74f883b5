"""A form loses nothing that was typed, and overwrites nothing that its person did not change."""

import random

import pytest
from werkzeug.datastructures import MultiDict

from harness.forms import OpenForm
from webapp.core.accounts import keys, projects, sign_ins
from webapp.core.accounts.access import Right
from webapp.core.tools import secrets
from webapp.core.workspaces import deletion, workspaces
from webapp.views.common import merging
from webapp.web.form_state import FormState, RenderedForm

pytestmark = pytest.mark.sqlite_only

TOKEN = "tok-93f1c07be2a54d68"


@pytest.fixture
def settings_url(actor):
    return f"/p/{actor.project_id}/workspaces/{workspaces.create(actor, 'Launch', 'Old notes').id}/settings"


def stored(actor):
    workspace = workspaces.list_recent(actor)[0]
    return workspace.name, workspace.description, workspace.plan_mode


def test_two_people_who_change_different_fields_both_keep_their_change(admin_client, actor, settings_url):
    first, second = (OpenForm(admin_client, settings_url, "name") for _ in range(2))
    assert first.submit(name="Liftoff", plan_mode="True").status_code == 303
    assert second.submit(description="New\r\nnotes").status_code == 303
    assert stored(actor) == ("Liftoff", "New\nnotes", True)


def test_the_second_change_of_one_field_is_shown_the_first_and_may_then_replace_it(admin_client, actor, settings_url):
    first, second = (OpenForm(admin_client, settings_url, "name") for _ in range(2))
    first.submit(name="<b>Theirs</b>", description="Their notes")
    refused = second.submit(name="Mine")
    assert refused.status_code == 422 and "changed this to “&lt;b&gt;Theirs&lt;/b&gt;”" in refused.text
    assert stored(actor)[0] == "<b>Theirs</b>" and second.values["name"] == ["Mine"]
    assert second.submit().status_code == 303
    assert stored(actor) == ("Mine", "Their notes", None)


def test_a_double_click_is_no_conflict(admin_client, settings_url):
    form = OpenForm(admin_client, settings_url, "name")
    assert [form.submit(name="Twice").status_code for _ in range(2)] == [303, 303]


def test_a_stale_form_does_not_tick_a_box_again(admin_client, actor):
    key = keys.create(actor, "Robot", [Right.READ, Right.WRITE])[0]
    stale = OpenForm(admin_client, f"/p/{actor.project_id}/keys/{key.id}", "permissions")
    keys.change(actor, key.id, "Robot", [Right.READ])
    stale.submit(permissions=[Right.READ, Right.WRITE, Right.READ_AGENTS])
    assert keys.get(actor, key.id).rights == [Right.READ, Right.READ_AGENTS]

    stale = OpenForm(admin_client, f"/p/{actor.project_id}/settings", "plan_mode")
    projects.change(actor, "Main", plan_mode=True)
    stale.submit(name="Renamed")
    assert ((project := projects.get(actor.project_id)).name, project.plan_mode) == ("Renamed", True)


def test_a_merge_keeps_every_tick_and_untick_of_both_people():
    rng, boxes = random.Random(3), list("abcde")
    for _round in range(300):
        opened, mine, theirs = (rng.sample(boxes, rng.randint(0, 5)) for _ in range(3))
        now = RenderedForm(FormState(ticked={"x": theirs}))
        merged, conflicts = merging.merge(FormState(ticked={"x": opened}), MultiDict({"x": mine}), now)
        wanted = [box for box in boxes if box in (mine if (box in mine) != (box in opened) else theirs)]
        assert (sorted(merged.getlist("x")), conflicts) == (wanted, {})


def test_a_typed_secret_outlives_refusals_and_is_never_in_the_page(admin_client, actor):
    secrets.save(actor, "CRM", "the-old-value-0123456789", "crm.example.com")
    form = OpenForm(admin_client, f"/p/{actor.project_id}/secrets/edit?name=CRM", "value")
    for refused in (form.submit(value=TOKEN, sites="not a site!"), form.submit(sites="*")):
        assert refused.status_code == 422 and TOKEN not in refused.text and "Kept as you typed it" in refused.text
    assert form.submit(sites="crm.example.com").status_code == 303
    assert secrets.Vault(actor.project_id).fill("${CRM}", "https://crm.example.com") == TOKEN


def test_a_kept_secret_is_of_no_use_to_another_sign_in(admin, admin_client, client_of, actor):
    form = OpenForm(admin_client, f"/p/{actor.project_id}/secrets/edit", "value")
    form.submit(name="CRM", value=TOKEN, sites="*")
    form.client = client_of(admin)
    assert form.submit(sites="crm.example.com").status_code == 422 and not secrets.list_all(actor)


@pytest.mark.parametrize(("loss", "status"), [("workspace", 404), ("sign-in", 401)])
def test_when_a_form_can_no_longer_be_saved_its_text_comes_back(admin, admin_client, actor, settings_url, loss, status):
    form = OpenForm(admin_client, settings_url, "name")
    admin_client.environ_base["HTTP_REFERER"] = f"http://localhost{settings_url}"
    if loss == "workspace":
        deletion.delete(actor, workspaces.list_recent(actor)[0].id)
    else:
        sign_ins.end_all(admin.id)
    page = form.submit(description="An hour of <work>")
    assert page.status_code == status and "An hour of &lt;work&gt;" in page.text and "Launch" not in page.text

    admin_client.environ_base["HTTP_REFERER"] = "http://other.example/"
    assert "An hour of" not in form.submit(description="An hour of <work>").text
