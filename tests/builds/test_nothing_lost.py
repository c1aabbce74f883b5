"""A build keeps what was made, and shows only what is true."""

import io
import zipfile

from harness.api import data
from harness.builds import inbox_of, named, write
from harness.forms import OpenForm
from harness.model import call, script
from harness.seed import EMAIL
from harness.waiting import until
from webapp.core.builds import privacy


def delivered(build):
    with zipfile.ZipFile(io.BytesIO(build.owner.get(f"{build.path}/archive.zip").content)) as zipped:
        return {name.partition("/")[2]: zipped.read(name).decode() for name in zipped.namelist()}


def workspace_of(build):
    return data(build.project.api.get("/workspaces"))["workspaces"][0]["id"]


def test_try_again_repeats_the_follow_up_that_failed_and_says_why_it_did(new_build):
    build = new_build(write("a.txt", "brief"))
    build.run()
    build.run({"fail": 400, "times": 1, **write("a.txt", "follow-up")})
    page = build.owner.get(f"{build.path}/activity").text
    assert (
        "refused the request" in page and "See the whole log" not in build.stranger.get(f"{build.path}/activity").text
    )
    form = OpenForm(build.owner, f"{build.path}/activity", "message", page)
    (again,) = form.element.xpath("//form[contains(@action, '/again/')]/@action")
    for _click in range(2):
        assert build.owner.post(again, data={"csrf_token": form.values["csrf_token"]}).status_code == 303
    until(lambda: build.owner.get(build.path).json()["status"] == "completed")
    assert delivered(build) == {"a.txt": "follow-up"}


def test_a_builds_workspace_stays_and_a_change_in_its_chat_is_delivered(new_build):
    build = new_build(write("a.txt", "brief"))
    build.run()
    workspace = workspace_of(build)
    assert build.project.api.delete(f"/workspaces/{workspace}").status_code == 409
    build.project.ask("work-group", "@site-builder " + script(write("a.txt", "from the chat")), workspace)
    assert delivered(build) == {"a.txt": "from the chat"}
    for path in (f"workspaces/{workspace}", f"files/workspace-{workspace}"):
        assert "anyone can read the files" in build.owner.get(build.project.url(path)).text


def test_a_lost_working_folder_comes_back_from_the_last_commit(new_build, hall):
    build = new_build(write("a.txt", "kept"))
    build.run()
    folder = hall.data / "files" / build.project.id / f"workspace-{workspace_of(build)}"
    folder.rename(folder.with_name("elsewhere"))
    build.run(write("b.txt", "new"))
    assert delivered(build) == {"a.txt": "kept", "b.txt": "new"}


def test_stop_commits_what_was_written_and_tells_followers(new_build, hall):
    build = new_build(call("shell", command="echo made > a.txt; sleep 7"))
    build.owner.post(f"{build.path}/subscribe")
    build.start()
    until(lambda: list((hall.data / "files" / build.project.id).glob("workspace-*/a.txt")))
    build.owner.post(f"{build.path}/stop")
    assert until(lambda: delivered(build)) == {"a.txt": "made\n"}
    assert "“A build” was stopped." in hall.inside(inbox_of, EMAIL)


def test_a_run_that_made_nothing_ticks_nothing_off(new_build):
    steps = named(new_build({"say": "All done!"}).run(), "plan")[-1]["steps"]
    assert {step["status"] for step in steps} == {"skipped"}


def test_a_preview_pass_does_not_open_the_next_build_at_its_address(new_build, hall):
    build = new_build(private=True)
    address = build.owner.get(f"{build.path}/preview").headers["Location"]
    assert build.stranger.get(address).status_code == 404  # the pass holds, and there is no site yet
    form = OpenForm(build.owner, f"{build.path}/settings", "visibility")
    build.owner.post(f"{build.path}/delete", data={"csrf_token": form.values["csrf_token"]})
    new = OpenForm(build.owner, "/builds/new", "title")
    made = new.submit(title="Next", brief="Anything", visibility="private", slug=build.slug)
    assert made.headers["Location"] == build.path and build.stranger.get(address).status_code == 403


def test_a_picture_that_a_page_shows_is_delivered_and_other_attachments_are_not(folder):
    page = '<img src="/uploads/our%20logo.png"> See uploads/contract.pdf'
    attached = dict.fromkeys(("uploads/our logo.png", "uploads/passport.png", "uploads/contract.pdf"), "x")
    assert set(folder.commit({"index.html": page, **attached})) == {"index.html", "uploads/our logo.png"}


def test_an_example_env_is_delivered_unless_it_holds_a_real_key(folder):
    example = "ADMIN_PASSWORD=password\nAPI_KEY=your-key-here-1234567890\n"
    tree = folder.commit({".env.example": example, ".env": example, "api/.env.example": "API_KEY=9fK2mQ7xLp01ZzR4"})
    assert set(tree) == {".env.example"}
    scrubber = privacy.Scrubber(folder.snapshot.secrets, {})
    assert scrubber.text('<input type="password"> 9fK2mQ7xLp01ZzR4') == '<input type="password"> ****'
