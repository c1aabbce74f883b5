"""Whole runs, with a real worker and the scripted model."""

import io
import shutil
import zipfile

import pytest

from tests.support.builds import inbox_of, make_private, named, write
from tests.support.model import call
from webapp.core.builds import catalog

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")


def test_a_run_plans_commits_each_change_and_replays_from_any_event(new_build, model):
    revised = call("revise_plan", title="Two parts", steps=[{"title": "Write"}, {"title": "Check"}])
    build = new_build(
        write("a.md", "one"),
        revised,
        call("finish_step", number=1),
        call("hand_off", agent="site-reviewer", request="Look it over"),
        write("a.md", "two"),
        write("a.md", "two"),
        call("read_file", path="missing.md"),
        {"say": "All done."},
    )
    build.owner.post(f"{build.path}/subscribe")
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
    prompts = {request["body"]["messages"][0]["content"] for request in model.requests(build.brief.split()[0])}
    assert all(build.brief in prompt for prompt in prompts) and any("first time" in prompt for prompt in prompts)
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
    assert [each["recoverable"] for each in named(events, "error")] == [False]
    assert named(events, "done")[0]["finalStatus"] == build.stranger.get(build.path).json()["status"] == "failed"
    assert hall.inside(inbox_of, email) == [f"“A build” has {news}." for news in ("failed", "a plan", "started")]


@needs_chromium
def test_an_agent_looks_at_its_page_and_the_browser_reaches_only_allowed_hosts(new_build, model):
    def page(mark):
        sent = f"fetch('{model.url}/sink/{mark}', {{method: 'POST', mode: 'no-cors', body: '{mark}'}}).catch(() => 0);"
        shown = f"{model.url}/text?say=document.write(/{mark}/.source)&times=1"
        return f'<h1>Hello</h1><img src="/gone.png"><script src="{shown}"></script><script>{sent} oops()</script>'

    build = new_build(write("index.html", page("refused")), call("screenshot"), private=True)
    events = build.run()
    report = named(events, "tool_result")[-1]["result"]
    assert all(text in report for text in ("Missing file: /gone.png", "oops is not defined", "not among the allowed"))
    assert '"Hello"]' in report
    pictures = named(events, "screenshot")
    assert len(pictures) == 2 and build.owner.get(pictures[1]["url"]).content.startswith(b"\x89PNG")
    assert build.stranger.get(pictures[1]["url"]).status_code == 403
    build.project.allow("http", f"127.0.0.1:{model.port}")
    events = build.run(write("index.html", page("allowed")), call("screenshot", phone=True))
    assert 'allowed"]' in named(events, "tool_result")[-1]["result"]
    assert not model.sunk("refused") and not model.sunk("allowed")
