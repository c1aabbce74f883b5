"""An owner starts a build and shares its link. A visitor without an account watches it to the preview."""

from playwright.sync_api import expect

from harness.builds import RemoteBuild, write
from harness.keyboard import activate, enter, pick
from harness.model import call, script
from harness.waiting import unique

HOME = """<!doctype html><html lang="en"><title>Bakery</title><link rel="stylesheet" href="/css/site.css">
<h1>Fresh bread</h1><p id="hours"></p><a href="/menu/">See the menu</a><script type="module" src="/app.js"></script>"""
APP = """localStorage.setItem("seen", "yes");
const hours = await (await fetch(["", "hours.txt"].join("/"))).text();
document.getElementById("hours").textContent = `${hours}, ${localStorage.getItem("seen")}`;"""
STEPS = (
    call("revise_plan", title="A bakery site", steps=[{"title": "Write the pages"}, {"title": "Check them"}]),
    write("css/site.css", "h1 { color: rgb(120, 60, 0) }"),
    write("hours.txt", "Open from 7"),
    write("app.js", APP),
    write("menu/index.html", '<h1>Menu</h1><a href="/">Home</a>'),
    write("index.html", HOME),
    call("finish_step", number=1),
    call("finish_step", number=2),
    {"say": "The site is **ready**."},
)
LISTEN = """(url) => new Promise((resolve) => {
    const source = new EventSource(url), heard = [];
    for (const name of ["plan", "tool_call", "tool_result", "commit", "screenshot", "message", "error", "done"])
        source.addEventListener(name, () => heard.push(name));
    source.addEventListener("done", () => { source.close(); resolve(heard); });
})"""
READ_AS_THE_VIEWER = """async (url) => [
    origin, document.cookie,
    await browserFetch(url, {credentials: "include"}).then((r) => r.text(), () => "blocked")]"""


def test_a_visitor_watches_a_build_from_its_start_to_its_preview(hall, page, browsing):
    page.goto("/builds")
    activate(page.get_by_role("link", name="New build"))
    enter(page.get_by_label("Title"), unique("Bakery"))
    enter(page.get_by_label("What should they make?"), script(*STEPS))
    pick(page.get_by_role("radio", name="Public"))
    activate(page.get_by_role("button", name="Create the build"))
    expect(page.get_by_role("heading", name="What this build needs")).to_be_visible()
    activate(page.get_by_role("button", name="Share"))
    link = page.get_by_label("Link", exact=True).input_value()
    activate(page.get_by_role("button", name="Close"))

    visitor = browsing.open(hall, width=390)
    visitor.goto(link)
    expect(visitor.locator("#status")).to_have_text("Not started")
    expect(visitor.locator("main form")).to_have_count(0)
    activate(page.get_by_role("button", name="Start building"))
    heard = visitor.evaluate(LISTEN, f"{link}/stream")
    assert {"plan", "tool_call", "tool_result", "commit", "screenshot", "message", "done"} == set(heard)
    expect(visitor.locator("#status")).to_have_text("Finished")
    expect(visitor.locator("#plan")).to_contain_text("2 of 2 done")
    expect(visitor.locator("#feed strong", has_text="ready")).to_be_visible()
    expect(visitor.locator("#feed details")).to_have_count(5)
    expect(visitor.get_by_role("img", name="Screenshot of index.html")).to_be_visible()
    assert visitor.evaluate("document.documentElement.scrollWidth <= innerWidth")

    preview = visitor.frame_locator("iframe")
    expect(preview.get_by_role("heading")).to_have_css("color", "rgb(120, 60, 0)")
    expect(preview.locator("#hours")).to_have_text("Open from 7, yes")
    preview.get_by_role("link", name="See the menu").click()
    expect(preview.get_by_role("heading")).to_have_text("Menu")
    activate(visitor.get_by_role("link", name="Add index.html"))
    expect(visitor.locator(".diff")).to_contain_text("+<h1>Fresh bread</h1>")
    activate(visitor.get_by_role("link", name="Live"))
    expect(preview.locator("#hours")).to_have_text("Open from 7, yes")

    enter(page.get_by_label("What should change?"), script(write("hours.txt", "Open from 6"), {"say": "Changed."}))
    activate(page.get_by_role("button", name="Send follow-up"))
    expect(preview.locator("#hours")).to_have_text("Open from 6, yes")
    expect(page.get_by_role("button", name="Send follow-up")).to_be_visible(timeout=120_000)
    with page.expect_download() as download:
        activate(page.get_by_role("link", name="Download zip"))
    assert download.value.suggested_filename.endswith(".zip")

    activate(page.get_by_role("navigation", name="Sections").get_by_role("link", name="Settings"))
    pick(page.get_by_role("radio", name="Private"))
    activate(page.get_by_role("button", name="Save"))
    expect(visitor.get_by_role("button", name="Sign in")).to_be_visible()

    # The owner's own preview, opened as a whole page, still works and knows nothing of them.
    browsing.expect_error("Content Security Policy")
    page.add_init_script("window.browserFetch = fetch.bind(window)")  # the preview's own keeps to the site
    page.goto(f"{link}/preview")
    expect(page.locator("#hours")).to_have_text("Open from 6, yes")
    assert page.evaluate(READ_AS_THE_VIEWER, f"{hall.url}/tokens") == ["null", "", "blocked"]


def test_eight_tabs_of_one_build_all_load_and_catch_up(hall, browsing):
    build, first = RemoteBuild(hall, hall.sign_in(), {"say": "Nothing to make."}), browsing.open(hall)
    tabs = [first, *(first.context.new_page() for _tab in range(7))]
    for tab in tabs:
        tab.goto(build.path)
    build.start()
    for tab in tabs:
        expect(tab.locator("#status")).to_have_text("Finished")
