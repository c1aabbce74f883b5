import pytest

from harness import seed
from harness.api import assert_error, data
from harness.waiting import unique
from jobs.providers import connection_check
from tests.models.fake_provider import KEY, chat, http_response
from webapp.core import providers
from webapp.core.agents import folders
from webapp.core.providers import Provider, manage
from webapp.core.providers.manage import Changes
from webapp.infra import crypto
from webapp.infra.db import store
from webapp.infra.errors import Invalid, Upstream

ADDRESS = "http://127.0.0.1:9/v1"


def add(actor, name, **more):
    return manage.create(actor, name, Changes(**{"base_url": ADDRESS, "api_key": KEY} | more))


def test_the_default_passes_from_the_demo_to_the_first_provider_and_on(actor):
    def default():
        assert sum(provider.is_default for provider in manage.list_all()) == 1
        return providers.Registry().default

    assert default() == "mock"
    add(actor, "one")
    add(actor, "two")
    assert default() == "one"
    add(actor, "three", is_default=True)
    assert default() == "three"
    manage.remove(actor, "three")
    assert default() == "one"
    manage.change(actor, "mock", Changes(is_default=True))
    assert default() == "mock"


def test_a_missing_provider_is_named(core):
    with pytest.raises(Upstream, match="“deepseek” is not set up"):
        providers.Registry().endpoint("deepseek")


def test_a_key_is_stored_encrypted_and_follows_no_new_host(actor):
    masked = add(actor, "one").masked_key
    assert masked == "****cdef" and KEY not in str(vars(store.find(Provider, "one")))
    manage.change(actor, "one", Changes(api_key=masked, base_url="http://127.0.0.1:9/other"))
    for key in (masked, None):
        with pytest.raises(Invalid, match="enter the key again"):
            manage.change(actor, "one", Changes(api_key=key, base_url="http://127.0.0.1:10", description="Moved"))
    assert (providers.Registry().endpoint("one").api_key, manage.get("one").description) == (KEY, "")
    manage.change(actor, "one", Changes(api_key="", base_url="http://127.0.0.1:10"))
    assert providers.Registry().endpoint("one").api_key == ""
    assert add(actor, "two", api_key="short").masked_key == "****"


def test_a_provider_that_an_agent_names_stays(actor):
    add(actor, "one")
    folders.save(actor, "scout", {"AGENT.md": "---\nname: scout\nprovider: {name: one, model: m}\n---\nHelp.\n"})
    with pytest.raises(Invalid, match="scout"):
        manage.remove(actor, "one")
    folders.archive(actor, "scout")
    manage.remove(actor, "one")
    assert [provider.name for provider in manage.list_all()] == ["mock"]


def test_the_window_and_images_follow_the_model_until_they_are_set(actor):
    add(actor, "one")
    usual = providers.Registry().endpoint("one")
    assert (usual.window("m"), usual.sees_images("m"), usual.sees_images("qwen3-vl")) == (128_000, False, True)
    manage.change(actor, "one", Changes(context_window=8192, images="yes"))
    assert (
        providers.Registry().endpoint("one").window("m"),
        providers.Registry().endpoint("one").sees_images("m"),
    ) == (8192, True)


@pytest.mark.sqlite_only
def test_a_check_picks_a_chat_model_and_has_it_answer(core, provider):
    def check(model, *replies):
        provider.replies += replies
        return connection_check.check(["acme", "openai", provider.url, crypto.encrypt(KEY), model, None, "auto"])

    listed = http_response(200, {"data": [{"id": "nomic-embed-text"}, {"id": "small"}, {"id": "large"}]})
    assert check(None, listed, chat("OK")) == {"model": "small", "models": ["small", "large"], "window": None}
    assert provider.sent["model"] == "small" and provider.sent["tools"]
    assert check("mine", http_response(404, b""), chat("OK")) == {"model": "mine", "models": [], "window": None}
    with pytest.raises(Invalid, match="no models yet"):
        check(None, http_response(200, {"data": None}))
    for no_list in (http_response(200, b"<html>"), http_response(404, b"")):
        with pytest.raises(Invalid, match="gave no list of models"):
            check(None, no_list)
    gone = check("retired", listed, http_response(404, {"error": {"message": "The model does not exist"}}))
    assert gone["models"] == ["small", "large"] and "has no model" in str(gone["failure"])
    assert "Providers page" not in str(check("mine", listed, http_response(401, b""))["failure"])


@pytest.mark.sqlite_only
def test_a_refused_form_keeps_what_was_typed_except_the_key(admin_client):
    typed = {"name": "mine", "base_url": "two words", "api_key": KEY, "untested": "true"}
    page = admin_client.post("/admin/connect/custom", data=typed)
    assert page.status_code == 422 and 'value="two words"' in page.text and KEY not in page.text
    assert admin_client.post("/admin/connect/custom", data=typed | {"base_url": ADDRESS}).status_code == 303
    edited = {"base_url": ADDRESS, "kind": "anthropic", "other_model": "m", "context_window": "9000"}
    saved = admin_client.post("/admin/providers/mine", data=edited, follow_redirects=True)
    assert "****cdef" in saved.text and KEY not in saved.text
    assert providers.Registry().endpoint("mine") == providers.Endpoint("mine", "anthropic", ADDRESS, KEY, "m", 9000)
    assert "was deleted" in admin_client.post("/admin/providers/mine/delete", follow_redirects=True).text


@pytest.mark.sqlite_only
def test_only_administrators_reach_the_pages(client_of, project_id):
    owner = client_of(seed.add_user("owner@example.com", project_id, "owner"))
    for path in ("/admin/providers", "/admin/welcome", "/admin/prices", f"/p/{project_id}/usage/limits"):
        assert owner.get(path).status_code == 403


def test_the_api_adds_tests_and_removes_a_provider(hall, project, model):
    name = unique("provider")
    body = {"name": name, "baseUrl": model.url, "apiKey": "bad-key-abcd"}
    view = data(project.v1.post("/providers", json=body))
    assert (view["apiKey"], view["baseUrl"], view["isDefault"]) == ("****abcd", f"{model.url}/v1", False)
    for bad in ({}, {"name": "mock"}, {"name": "a/b"}, {"name": "x", "baseUrl": None}, {"name": "x", "kind": "?"}):
        assert_error(project.v1.post("/providers", json=body | bad), 400)
    said = assert_error(project.v1.post(f"/providers/{name}/test"), 502)
    assert name in said and "API key" in said and "bad-key" not in said + hall.log()
    data(project.v1.put(f"/providers/{name}", json=view | {"apiKey": "sk-a-good-key"}))
    assert data(project.v1.post(f"/providers/{name}/test"))["model"] == "plain"
    assert "think-tags" in data(project.v1.get(f"/providers/{name}/models"))
    assert_error(hall.key(project.id, ["system:read"]).v1.delete(f"/providers/{name}"), 403)
    assert_error(project.v1.delete("/providers/mock"), 400)
    assert data(project.v1.delete(f"/providers/{name}")) is None
    assert_error(project.v1.get(f"/providers/{name}"), 404)
