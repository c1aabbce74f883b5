"""Whole runs, with a real worker and the scripted model."""

import io
import json
import select
import shutil
import socket
import zipfile

import pytest
from playwright.sync_api import expect

from harness.builds import inbox_of, make_private, named, write
from harness.model import call
from webapp.core.builds import catalog

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")


def test_a_run_plans_commits_each_change_and_replays_from_any_event(new_build):
    revised = call("revise_plan", title="Two parts", steps=[{"title": "Write"}, {"title": "Check"}])
    build = new_build(
        write("a.md", "one"),
        revised,
        call("finish_step", number=1),
        write("a.md", "two"),
        write("a.md", "two"),
        call("read_file", path="missing.md"),
        {"say": "All done."},
    )
    events = build.run()
    plans = named(events, "plan")
    assert (plans[0]["revision"], plans[-1]["revision"]) == (1, 2)
    assert ["completed", "running"] in [[step["status"] for step in plan["steps"]] for plan in plans]
    assert [(each["message"], each["files"]) for each in named(events, "commit")] == [
        ("Add a.md", ["a.md"]),
        ("Update a.md", ["a.md"]),
    ]
    assert ["error" in each for each in named(events, "tool_result")] == [False, False, False, True]
    assert named(events, "message")[-1] == {"role": "assistant", "text": "All done."}
    assert named(events, "done")[0]["finalStatus"] == "completed"
    for position in range(0, len(events) - 1, 3):
        with build.stream(**{"Last-Event-ID": events[position].id}) as stream:
            assert stream.read_until("done") == events[position + 1 :]
    diff = build.stranger.get(f"{build.path}/changes/{named(events, 'commit')[1]['sha']}").text
    assert "-one" in diff and "+two" in diff


def test_a_follow_up_is_a_new_run_and_the_stream_starts_with_it(new_build):
    build = new_build(write("a.md", "one"), {"say": "First."})
    first, second = build.run(), build.run(call("delete_file", path="a.md"), {"say": "Second."})
    assert [each["text"] for each in named(second, "message")] == ["Second."]
    assert named(second, "commit")[0]["message"] == "Remove a.md"
    assert named(first, "done") != named(second, "done")
    assert {each["callId"] for each in named(first, "tool_call")}.isdisjoint(
        e["callId"] for e in named(second, "tool_call")
    )


def test_strangers_see_no_secret_and_no_other_chat(new_build, hall):
    build = new_build({"say": "Ready."})
    key, workspace = "sk-live-0123456789", hall.inside(catalog.get, build.slug).build.workspace_id
    first = build.run()
    build.project.ask("work-group", "@site-builder the launch date is confidential", workspace)
    build.owner.post(f"{build.path}/start", json={"message": "Go on"})
    with build.stream(**{"Last-Event-ID": first[-1].id}) as stream:
        seen = stream.read_until("done")
    steps = [write(".env", f"API_KEY={key}"), call("read_file", path=".env"), call("grep", pattern="API", path=".")]
    steps += [write("uploads/offer.txt", "x"), write("config.js", f"key = '{key}'"), {"say": f"In {hall.data}: {key}"}]
    seen += build.run(*steps)
    pages = ["/activity", "/files/config.js", "/raw/config.js", f"/changes/{named(seen, 'commit')[0]['sha']}"]
    shown = "".join(event.text for event in seen) + "".join(build.stranger.get(build.path + p).text for p in pages)
    assert "key = '****'" in shown
    assert not [text for text in (key, "confidential", str(hall.data)) if text in shown]
    assert build.stranger.get(f"{build.path}/raw/.env").status_code == 404
    archive = zipfile.ZipFile(io.BytesIO(build.owner.get(f"{build.path}/archive.zip").content))
    assert archive.namelist() == [f"{build.slug}/config.js"]


def test_turning_private_ends_a_strangers_stream_and_not_the_owners(new_build, hall):
    build = new_build({"words": 2000, "gap": 0.05})
    build.start()
    with build.stream() as strangers, build.stream(build.owner) as owners:
        strangers.read_until("plan")
        hall.inside(make_private, build.slug)
        with pytest.raises(AssertionError, match="the stream ended"):
            strangers.read_until("done")
        assert build.owner.post(f"{build.path}/stop").json()["status"] == "cancelled"
        assert named(owners.read_until("done"), "done")[0]["finalStatus"] == "cancelled"


def test_a_failed_run_says_why_and_followers_hear_each_milestone(new_build, hall):
    build = new_build({"fail": 400, "times": 9})
    follower = hall.sign_in(email := hall.new_user())
    follower.post(f"{build.path}/subscribe")
    events = build.run()
    (error,) = named(events, "error")
    assert not error["recoverable"] and "refused the request" in error["message"]
    assert "scripted failure" not in str(events), "what a provider says of the account is not for strangers"
    assert named(events, "done")[0]["finalStatus"] == build.stranger.get(build.path).json()["status"] == "failed"
    assert hall.inside(inbox_of, email) == [f"“A build” has {news}." for news in ("failed", "a plan", "started")]


def test_every_agent_sees_the_brief_word_for_word(new_build, model):
    build = new_build({"say": "Ready."})
    build.run(call("hand_off", agent="site-reviewer", request="Look it over"))
    prompts = {
        json.loads(request["body"])["messages"][0]["content"] for request in model.requests(build.brief.split()[0])
    }
    assert len(prompts) >= 2 and all(build.brief in prompt for prompt in prompts)
    assert any("You see this site for the first time" in prompt for prompt in prompts)


@needs_chromium
def test_an_agent_looks_at_its_page_and_the_browser_reaches_only_allowed_hosts(new_build, model):
    with socket.create_server(("127.0.0.1", 0)) as unlisted:
        elsewhere = f"127.0.0.1:{unlisted.getsockname()[1]}"
        page = f"""<h1>Hello</h1><img src="/gone.png"><img src="http://{elsewhere}/a.png"><script>
            fetch("{model.url}/text", {{mode: "no-cors"}}).then(() => document.title = "Reached");
            new WebSocket("ws://{elsewhere}");
            oops()</script>"""
        build = new_build(write("index.html", page), call("screenshot", phone=True), private=True)
        build.project.allow("http", f"127.0.0.1:{model.port}")
        events = build.run()
        assert not select.select([unlisted], [], [], 0)[0]
    report = named(events, "tool_result")[-1]["result"]
    expected = ("Missing file: /gone.png", "oops is not defined", f"{elsewhere} is not among", '["Reached","Hello"]')
    assert [text for text in expected if text not in report] == []
    asked, last = named(events, "screenshot")
    assert asked["caption"] == "index.html, 390 px" and build.owner.get(last["url"]).content.startswith(b"\x89PNG")
    assert build.stranger.get(last["url"]).status_code == 403


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_a_site_with_a_build_step_is_built_unasked_and_a_failure_is_explained(new_build):
    def manifest(command):
        return write("package.json", "\ufeff" + json.dumps({"scripts": {"build": command}}))

    build = new_build(manifest("echo no such module; exit 3"))
    events = build.run()
    assert "exit code 3" in named(events, "error")[0]["message"] and named(events, "error")[0]["recoverable"]
    events = build.run(
        manifest("mkdir -p out node_modules && touch node_modules/a && echo '<a href=/>' > out/index.html")
    )
    assert "out/index.html" in named(events, "commit")[-1]["files"]
    assert "node_modules" not in str(named(events, "commit"))
    preview = build.stranger.get(f"{build.path}/preview", follow_redirects=True)
    assert f"<a href={build.path}/preview/site/>" in preview.text
    assert preview.headers["Content-Security-Policy"].startswith("sandbox allow-scripts")


def test_an_administrator_allows_what_the_template_needs_in_one_click(new_build, page):
    build = new_build(template="research-agent")
    page.goto(build.path)
    page.get_by_role("button", name="Allow for this build").click()
    expect(page.get_by_role("listitem").filter(has_text="Opening web pages")).to_contain_text("Ready")
    assert "*" in str(build.project.v1.get("/sandbox/whitelist").json()["data"]["http"])
