"""The whitelist, requests for access, secrets, and their pages and API."""

import dataclasses

import pytest

from harness import seed
from jobs.sandbox import programs
from webapp.core.accounts.access import Actor
from webapp.core.inbox import access_requests, inbox
from webapp.core.tools import secrets, sites, whitelist
from webapp.core.tools.whitelist import Category, Refused
from webapp.infra.db import store
from webapp.infra.errors import Forbidden, Invalid

NEWS = "---\nname: assistant\ntools: [fetch_webpage]\n---\nSummarise https://news.example.com/today."


@pytest.mark.parametrize(
    "line",
    ["ls; nc", "ls | nc", "ls && (nc)", 'echo "$(nc)"', "cat <(nc)", "X=1 n'c'", "if ls; then nc; fi", "ls\nnc"],
)
def test_every_program_of_a_command_line_is_checked(line):
    with pytest.raises(Refused) as refusal:
        programs.require_allowed_line(line, ["ls", "cat"])
    assert refusal.value.values == ("nc",)


def test_built_ins_functions_and_quoted_text_need_no_entry():
    programs.require_allowed_line(
        "cd a && f() { /bin/ls 'nc; x'; }; for n in 1; do f; done; cat <<'E'\n$(nc)\nE", ["ls", "cat"]
    )
    programs.require_allowed_line(". venv/bin/activate; ./run.sh", ["bash"])
    for line in ("$PROGRAM", "eval nc", "time nc", "./ls", "/elsewhere/ls", "ls 'open"):
        with pytest.raises((Refused, Invalid)):
            programs.require_allowed_line(line, ["ls"])


def test_a_removed_everyday_command_stays_removed_in_that_project_alone(bench):
    other = seed.add_project("Other")
    assert whitelist.remove(bench.actor, Category.SHELL, "curl")
    assert not whitelist.remove(bench.actor, Category.SHELL, "curl")
    assert "curl" not in whitelist.entries(bench.actor.project_id, Category.SHELL)
    assert "curl" in whitelist.entries(other, Category.SHELL)
    assert "curl is not among the allowed commands" in bench.shell(command="ls | curl").text
    bench.allow("shell", "curl")
    assert "curl" in whitelist.entries(bench.actor.project_id, Category.SHELL)
    assert not access_requests.list_waiting(bench.actor)


def test_a_shared_entry_holds_everywhere_and_no_key_can_change_it(bench):
    other = Actor.system(seed.add_project("Other"))
    whitelist.add(bench.actor, Category.HTTP, "example.com", shared=True)
    assert whitelist.entries(other.project_id, Category.HTTP) == {"example.com": True}
    with pytest.raises(Forbidden):
        whitelist.remove(dataclasses.replace(other, key_id="key"), Category.HTTP, "example.com")
    whitelist.remove(other, Category.HTTP, "example.com")
    assert not whitelist.entries(bench.actor.project_id, Category.HTTP)


def test_a_refusal_asks_once_with_the_exact_call_and_allow_covers_one_project(bench, site, admin_client, client_of):
    project_id, other = bench.actor.project_id, seed.add_project("Other")
    first, again = (bench.http_get(url=f"{site.url}/?q=<b>") for _ in range(2))
    assert "An administrator has been asked" in first.text and first.extra == again.extra
    [item] = store.scalars(inbox.select_rows(bench.actor))
    assert item.admins_only and item.title == f"Assistant asks to visit {site.host}"
    assert "?q=&lt;b&gt;" in admin_client.get(item.link).text
    owner = client_of(seed.add_user("owner@example.com", project_id, "owner"))
    assert 'name="allow"' not in owner.get(item.link).text
    assert owner.post(item.link, data={"allow": "true"}).status_code == 403
    assert admin_client.post(item.link.replace(project_id, other), data={"allow": "true"}).status_code == 404
    admin_client.post(item.link, data={"allow": "false"})
    assert "has declined" in bench.http_get(url=site.url).text and not store.scalars(inbox.select_rows(bench.actor))
    admin_client.post(item.link, data={"allow": "true"})
    assert bench.http_get(url=site.url).text == "pong" and not whitelist.entries(other, Category.HTTP)


@pytest.mark.sqlite_only
def test_sites_are_found_in_prose_and_files_are_not_taken_for_them(project_id):
    text = """Read [it](https://News.example.com/a?b=c.com), example.org. 看看https://zh.example.cn。和www.example.museum。
        Run report.py, notes.md, os.path.io(x); mail a@mail.example.com; https://${HOST}/x, http://10.0.0.5:81."""
    expected = ["news.example.com", "example.org", "zh.example.cn", "www.example.museum", "10.0.0.5:81"]
    assert list(sites.named_in(project_id, text)) == expected


def test_saving_an_agent_asks_for_its_sites(bench, admin_client):
    bench.save_agent_files({"AGENT.md": NEWS.replace("fetch_webpage", "read_file")})
    assert not access_requests.list_waiting(bench.actor)
    bench.save_agent_files({"AGENT.md": NEWS})
    assert [request.value for request in access_requests.list_waiting(bench.actor)] == ["news.example.com"]
    url, partial = f"/p/{bench.actor.project_id}/whitelist/agents/assistant", {"HX-Request-Type": "partial"}
    card = admin_client.post(url, data={"value": "news.example.com"}, headers=partial).text
    assert "Sites this agent may visit" in card and "Not allowed yet" not in card
    assert not store.scalars(inbox.select_rows(bench.actor))


def test_the_whitelist_page_explains_bad_entries_and_keeps_them(project_id, admin_client, core):
    url = f"/p/{project_id}/whitelist"
    for kind, value, reason in [
        ("", "two words", "is not a site"),
        ("/shell", "rm -rf", "without its arguments"),
        ("/file", "relative", "Enter a full path"),
        ("/file", f"{core.data}/files", "can never use"),
    ]:
        refused = admin_client.post(url + kind, data={"value": value})
        assert refused.status_code == 422 and reason in refused.text and f'value="{value}"' in refused.text
    assert "python3" in admin_client.get(f"{url}/shell").text
    assert "Every public site" in admin_client.post(url, data={"value": "*"}, follow_redirects=True).text
    assert "No sites yet" in admin_client.post(f"{url}/http/remove", data={"value": "*"}, follow_redirects=True).text


def test_a_secret_is_never_shown_and_cannot_be_pointed_elsewhere(bench, admin_client):
    url, form = f"/p/{bench.actor.project_id}/secrets", {"name": "KEY", "value": "s3cret", "sites": "a.example.com"}
    bench.save_agent_files({"AGENT.md": NEWS + " Use ${KEY}."})
    assert "has no value yet" in admin_client.get(url).text
    pages = [admin_client.post(f"{url}/edit", data=form | change) for change in ({"sites": "*"}, {}, {})]
    pages.append(admin_client.post(f"{url}/edit?name=KEY", data=form | {"value": "", "sites": "b.example.com"}))
    assert [page.status_code for page in pages] == [422, 303, 422, 422]
    assert not any("s3cret" in page.text for page in [*pages, admin_client.get(url)])
    [stored] = secrets.list_all(bench.actor)
    assert stored.sites == ["a.example.com"] and "s3cret" not in stored.encrypted
    admin_client.post(f"{url}/KEY/delete")
    assert not secrets.list_all(bench.actor)


def test_the_api_changes_the_whitelist_of_the_keys_project(project_id, client):
    url, key = "/api/v1/sandbox/whitelist", {"X-API-Key": seed.add_key(project_id)}
    added = [client.post(f"{url}/HTTP", json={"value": "*.Example.com"}, headers=key).json["data"] for _ in range(2)]
    assert added[0] == {"category": "http", "value": "*.Example.com", "changed": True, "entries": ["*.example.com"]}
    assert not added[1]["changed"] and client.get(url, headers=key).json["data"]["file"] == []
    assert client.delete(f"{url}/http?value=*.example.com", headers=key).json["data"]["entries"] == []
    assert client.delete(f"{url}/http?value=", headers=key).status_code == 400
    assert client.post(f"{url}/ftp", json={"value": "x"}, headers=key).status_code == 400


@pytest.mark.sqlite_only
def test_the_search_page_turns_a_service_on_and_off_without_showing_its_key(admin_client):
    assert admin_client.post("/admin/search", data={"kind": "searxng", "address": "ftp://x"}).status_code == 422
    saved = admin_client.post("/admin/search", data={"kind": "brave", "key": "brave-key"}, follow_redirects=True)
    assert "through Brave Search" in saved.text and "brave-key" not in saved.text
    assert "Web search is off" in admin_client.post("/admin/search/off", follow_redirects=True).text
