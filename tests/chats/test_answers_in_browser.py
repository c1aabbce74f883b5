"""Formulas, diagrams, files and copying, under the pages' content security policy."""

import select
import socket

import pytest
from playwright.sync_api import expect

from harness.chat import answers, press, say
from harness.model import call, script
from harness.waiting import until

DIAGRAM = "```mermaid\nflowchart LR\n  A[Draft] --> B[审核]\n```"
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"><rect width="40" height="30"/></svg>'
COUNT_DRAWINGS = """() => {
  window.drawings = 0;
  new MutationObserver((records) => {
    const added = records.flatMap((record) => [...record.addedNodes]);
    drawings += added.filter((node) => node.matches?.(".katex, .katex-display, .diagram")).length;
  }).observe(document.body, { subtree: true, childList: true });
}"""
CATCH_PASTE = """() => document.addEventListener("paste", ({ clipboardData }) => {
  window.pasted = Object.fromEntries(clipboardData.types.map((type) => [type, clipboardData.getData(type)]));
})"""


@pytest.fixture
def answer(page, project, open_chat):
    """`answer(text, {path: content})` has an agent write those files and say the text."""
    open_chat(project.agent("write_file"))

    def ask(text, files=None):
        count = answers(page).count()
        writes = [call("write_file", path=path, content=content) for path, content in (files or {}).items()]
        say(page, script(*writes, {"say": text}))
        expect(answers(page)).to_have_count(count + 1)
        return answers(page).nth(count)

    return ask


def test_each_renderer_loads_only_when_an_answer_needs_it(page, hall, answer):
    requests = []
    page.context.on("request", lambda request: requests.append(request.url))

    def loaded():
        return {name for name in ("katex", "mermaid") if any(name in url for url in requests)}

    answer("From $5 to $10")
    assert loaded() == set()
    expect(
        answer(r"\(\vec{a}\) and $$\pmb{x} = \left|\frac{\sqrt{2}}{\cancel{y}}\right|$$").locator(".katex")
    ).to_have_count(2)
    assert loaded() == {"katex"}
    expect(answer(DIAGRAM).locator(".diagram img")).not_to_have_js_property("naturalWidth", 0)
    assert loaded() == {"katex", "mermaid"}
    assert all(url.startswith((hall.url, "data:")) for url in requests)


def test_a_diagram_follows_the_colour_scheme(page, answer):
    picture = answer(DIAGRAM).locator(".diagram img")
    light = picture.get_attribute("src")
    page.emulate_media(color_scheme="dark")
    expect(picture).not_to_have_attribute("src", light)


def test_what_cannot_be_drawn_shows_its_source(answer):
    bomb = r"\def\a{" + r"\frac12" * 6 + r"}\def\b{" + r"\a" * 100 + r"}\b\b\b\b\b\b\b\b"
    text = answer(
        f"$\\frac{{1$ ${bomb}$ $\\href{{/x}}{{y}}$ $z^2$\n\n```mermaid\nflowchart LR\nA --> [\n```\n\n{DIAGRAM}"
    )

    expect(text.locator(".drawn")).to_have_count(3)
    expect(text.locator(".formula:not(.drawn)")).to_have_text([r"\frac{1", bomb])
    expect(text.get_by_text("A --> [")).to_be_visible()
    expect(text.locator("a")).to_have_count(0)


def test_a_worker_that_takes_too_long_is_replaced(page, answer):
    stand_in = """const busy = (text) => { while (text.includes("endless")); return "<span class='katex'></span>"; };
                  self.katex = { renderToString: busy };"""
    page.context.route("**/katex.min.js", lambda route: route.fulfill(body=stand_in, content_type="text/javascript"))
    text = answer("$endless$ $x$")
    expect(text.locator(".katex")).to_have_count(1)
    expect(text.locator(".formula:not(.drawn)")).to_have_text("endless")


def test_a_streaming_answer_draws_each_thing_once(page, project, open_chat):
    open_chat(project.agent())
    page.evaluate(COUNT_DRAWINGS)
    say(page, script({"say": f"So $a + b$ and\n\\[\nc = d\n\\]\n\n{DIAGRAM}\n\n" + "more " * 2000, "gap": 0.03}))

    streaming = page.locator(".streaming-text")
    expect(streaming.locator(".drawn")).to_have_count(3)
    words = streaming.inner_text().count("more")
    until(lambda: streaming.inner_text().count("more") > words + 20)
    assert page.evaluate("drawings") == 3
    press(page, "Stop")
    expect(answers(page).last).to_contain_text("Stopped by")
    expect(page.locator(".reply .drawn")).to_have_count(3)


def test_a_footnote_leads_to_the_note_of_its_own_answer_and_back(answer):
    text = "One[^1], two[^1].\n\n[^1]: The source."
    answer(text)
    marks = answer(text).get_by_role("button", name="[1]")
    marks.nth(1).click()
    expect(marks.nth(2)).to_be_focused()
    marks.nth(2).press("Enter")
    expect(marks.nth(1)).to_be_focused()


def test_an_answer_shows_and_links_the_files_of_its_chat(page, answer):
    text = answer(
        "![Chart](chart.svg) [Notes](sandbox:/notes.md)", {"chart.svg": PICTURE, "notes.md": "![Same](chart.svg)"}
    )
    expect(text.get_by_role("img", name="Chart")).to_have_js_property("naturalWidth", 40)
    with page.expect_popup() as opening:
        text.get_by_role("link", name="Notes").click()
    expect(opening.value.get_by_role("img", name="Same")).to_have_js_property("naturalWidth", 40)


@pytest.mark.parametrize("is_secure", [True, False])
def test_copy_gives_both_markdown_and_formatted_text(page, hall, answer, is_secure):
    source = f"**Bold** $x^2$ [Chart](chart.svg)\n\n- [x] Done\n\n{DIAGRAM}"
    expect(answer(source, {"chart.svg": PICTURE}).locator(".drawn")).to_have_count(2)
    if not is_secure:
        page.evaluate("delete Navigator.prototype.clipboard, delete window.ClipboardItem")  # as over plain HTTP
    page.evaluate(CATCH_PASTE)
    press(page, "Copy the answer")
    expect(page.locator("#toast")).to_have_text("Copied")
    page.get_by_role("textbox", name="Message", exact=True).press("Control+V")

    pasted = until(lambda: page.evaluate("window.pasted"))
    assert pasted["text/plain"] == source
    for part in ("<strong>Bold</strong>", "<msup>", f'href="{hall.url}/p/', "☑", 'src="data:image/png'):
        assert part in pasted["text/html"]
    assert "<button" not in pasted["text/html"]


def inner_page(page):
    return page.frame_locator("iframe.frame").frame_locator("iframe")


def test_an_html_file_runs_in_its_card_and_on_its_own_page(page, answer):
    content = """<style>h1 { color: rgb(1, 2, 3) }</style><h1 id="top">"Sales" &amp; 北区</h1>
                 <a href="#top">Top</a> <button onclick="this.textContent = location.hash">Count</button>"""
    answer("Here it is.", {"report.html": content})
    for place in ("card", "page"):
        expect(inner_page(page).get_by_role("heading", name='"Sales" & 北区')).to_have_css("color", "rgb(1, 2, 3)")
        inner_page(page).get_by_role("link").click()
        inner_page(page).get_by_role("button").click()
        expect(inner_page(page).get_by_role("button")).to_have_text("#top")
        if place == "card":
            page.get_by_role("link", name="report.html", exact=True).click()
    page.get_by_text("Source code").click()
    expect(page.locator("pre")).to_contain_text("<style>")


@pytest.fixture
def listener():
    """A port on loopback that answers nothing."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


@pytest.mark.parametrize("is_framed", [True, False])
def test_an_html_file_reaches_neither_crewhall_nor_the_network(page, browsing, answer, listener, is_framed):
    outside = f"http://127.0.0.1:{listener.getsockname()[1]}"
    browsing.expect_error("Content Security Policy|ERR_")
    content = f"""<p></p><img src="{outside}/image"><script>
      const attempts = [() => document.cookie, () => localStorage.length, () => parent.document.title,
                        () => new RTCPeerConnection(),
                        () => fetch("{outside}/fetch", {{ method: "POST", mode: "no-cors" }})];
      Promise.allSettled(attempts.map(async (attempt) => attempt())).then((outcomes) => {{
        document.querySelector("p").textContent = outcomes.map((outcome) => outcome.status).join(" ");
      }});</script><a href="{outside}/link">Leave</a>"""
    answer("Here it is.", {"probe.html": content})
    frame = inner_page(page)
    if not is_framed:
        page.goto(page.locator("iframe.frame").get_attribute("src"))
        frame = page.frame_locator("iframe")

    expect(frame.locator("p")).to_have_text(" ".join(["rejected"] * 5))
    with page.expect_console_message(lambda message: "Framing" in message.text):
        frame.get_by_role("link").click()
    assert not select.select([listener], [], [], 0)[0]
