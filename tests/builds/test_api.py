"""The routes and pages, without a worker."""

import pytest

from harness import seed
from webapp.core.accounts import members
from webapp.core.admin import retention
from webapp.core.agents import roster
from webapp.core.builds import catalog, runs, templates
from webapp.core.chats import tasks

NEW = {"tokenSlug": "bakery", "title": "Bakery", "brief": "A site", "agentTemplate": "fullstack-builder"}
BROWSER = {"Accept": "text/html,*/*;q=0.8"}


def error(response):
    return response.status_code, response.json["error"]


@pytest.fixture
def build(admin):
    return catalog.create(admin, "Bakery", "A site", "fullstack-builder", public=True).build


@pytest.fixture
def stranger(client_of, admin):
    return client_of(seed.add_user("stranger@example.com"))


def test_a_slug_is_claimed_used_once_and_freed_with_its_build(admin_client, stranger):
    assert admin_client.post("/tokens", json={"slug": " Bakery "}).json["slug"] == "bakery"
    assert error(stranger.post("/tokens", json={"slug": "bakery"})) == (409, "slug_taken")
    assert error(stranger.post("/projects", json=NEW)) == (403, "token_no_match")
    made = admin_client.post("/projects", json=NEW).json
    assert admin_client.get("/tokens").json["tokens"][0]["projectId"] == made["id"]
    assert error(admin_client.post("/projects", json=NEW)) == (409, "project_locked")
    admin_client.post("/projects/bakery/delete")
    assert error(admin_client.get("/projects/bakery")) == (404, "not_found")
    assert admin_client.post("/projects", json=NEW).status_code == 200
    assert error(stranger.post("/tokens", json={"slug": "bakery"})) == (409, "slug_taken")
    admin_client.post("/projects/bakery/start")
    admin_client.post("/projects/bakery/delete")
    assert stranger.post("/tokens", json={"slug": "bakery"}).status_code == 200
    assert error(stranger.post("/projects", json=NEW)) == (403, "forbidden")


@pytest.mark.sqlite_only
def test_bad_input_is_named_and_makes_nothing(admin_client):
    for slug in ("", "a/b", "-a", "a" * 65, "пекарня", "a\0", 5):
        assert error(admin_client.post("/tokens", json={"slug": slug})) == (400, "invalid")
    admin_client.post("/tokens", json={"slug": "bakery"})
    for change in ({"title": " "}, {"brief": "\n"}, {"brief": "x" * 20_001}, {"private": "perhaps"}, {"title": None}):
        assert error(admin_client.post("/projects", json=NEW | change)) == (400, "invalid")
    assert error(admin_client.post("/projects", json=NEW | {"agentTemplate": "x"})) == (400, "template_unknown")
    assert error(admin_client.post("/projects", data="{oops")) == (400, "invalid")
    assert error(admin_client.put("/projects/bakery")) == (405, "invalid")
    assert error(admin_client.get("/projects/bakery/nothing")) == (404, "not_found")
    assert admin_client.get("/tokens").json["tokens"][0]["projectId"] is None


@pytest.mark.sqlite_only
def test_another_site_can_read_a_public_build_but_not_act(build, admin_client, client):
    for header in ({"Origin": "https://example.com"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert error(admin_client.post("/projects/bakery/start", headers=header)) == (403, "forbidden")
    read = client.get("/projects/bakery", headers={"Origin": "https://example.com"})
    assert read.json["status"] == "idle" and read.headers["Access-Control-Allow-Origin"] == "*"
    assert "Access-Control-Allow-Credentials" not in read.headers
    own = {"Origin": "http://localhost", "Sec-Fetch-Site": "same-origin"}
    assert admin_client.post("/projects/bakery/start", headers=own).status_code == 200


@pytest.mark.sqlite_only
def test_only_an_owner_changes_a_build(build, client, stranger, client_of):
    member = client_of(seed.add_user("member@example.com", build.project_id))
    for action in ("start", "stop", "run", "halt", "settings", "delete", "needs"):
        assert client.post(f"/projects/bakery/{action}").status_code in (303, 401), action
        assert stranger.post(f"/projects/bakery/{action}").status_code == 403, action
        assert member.post(f"/projects/bakery/{action}").status_code == 403, action
    assert [each.get("/projects/bakery/archive.zip").status_code for each in (client, stranger, member)] == [
        401,
        403,
        200,
    ]
    assert catalog.get("bakery").status == "idle"


def test_a_build_is_listed_only_while_it_is_public_and_its_owner_asks(build, admin_client, client):
    def share(**form):
        admin_client.post("/projects/bakery/settings", data=form)
        return "Bakery" in client.get("/builds").text

    assert not share(visibility="public")
    assert share(visibility="public", listed="true")
    assert not share(visibility="private", listed="true")
    assert "Bakery" in admin_client.get("/builds").text


@pytest.mark.sqlite_only
def test_a_private_build_shows_strangers_nothing(build, admin_client, client, stranger):
    admin_client.post("/projects/bakery/settings", data={"visibility": "private"})
    for page in ("", "/stream", "/live", "/activity", "/files/", "/raw/a", "/changes", "/screenshots", "/preview"):
        assert client.get(f"/projects/bakery{page}").status_code == 403, page
        assert stranger.get(f"/projects/bakery{page}", headers=BROWSER).status_code == 403, page
    assert "sign-in" in client.get("/projects/bakery", headers=BROWSER).location
    assert error(stranger.post("/projects/bakery/subscribe")) == (403, "private_forbidden")
    assert stranger.delete("/projects/bakery/subscribe").json == {"subscribed": False}


@pytest.mark.sqlite_only
def test_a_private_run_must_end_before_the_build_is_made_public(build, admin_client):
    admin_client.post("/projects/bakery/settings", data={"visibility": "private"})
    admin_client.post("/projects/bakery/start")
    refused = admin_client.post("/projects/bakery/settings", data={"visibility": "public"})
    assert refused.status_code == 422 and not catalog.get("bakery").is_public


@pytest.mark.sqlite_only
def test_the_form_claims_a_slug_and_asks_who_can_watch(admin_client):
    form = {"title": "Café Zoë!", "brief": "A menu <b>", "template": "content-machine"}
    unchosen = admin_client.post("/builds/new", data=form)
    assert unchosen.status_code == 422 and "A menu &lt;b&gt;" in unchosen.text
    form["visibility"] = "private"
    places = [admin_client.post("/builds/new", data=form | change).location for change in ({}, {}, {"title": "面包店"})]
    assert places[0] == "/projects/cafe-zoe" and places[1].startswith("/projects/cafe-zoe-")
    assert places[2] == "/projects/mian-bao-dian" and not catalog.get("mian-bao-dian").is_public


def test_a_build_keeps_its_status_after_retention_took_its_run(build, admin):
    tasks.transition(runs.start(members.actor_for(admin, build.project_id), build), tasks.Status.COMPLETED, "Done")
    assert retention._purge_batch(2**62)
    assert catalog.get("bakery").status == "completed"


@pytest.mark.sqlite_only
@pytest.mark.parametrize("template", templates.TEMPLATES)
def test_each_team_loads_cleanly_and_names_only_tools_that_exist(admin, template):
    from jobs.tools.base import TOOLS
    from webapp.infra.process.discovery import modules_in

    modules_in("jobs.tools"), modules_in("jobs.builds")
    project_id = catalog.create(admin, "Any", "Any", template, public=False).build.project_id
    team = [roster.get_teammate(project_id, card.id) for card in roster.list_summaries(project_id)]
    assert tuple(agent.name for agent in team) == templates.TEMPLATES[template].agents
    for agent in team:
        assert not roster.get_by_name(project_id, agent.name).notes
        assert set(agent.profile.tools) <= set(TOOLS)
        assert agent.profile.max_steps >= 100 and agent.profile.max_seconds >= 3600
