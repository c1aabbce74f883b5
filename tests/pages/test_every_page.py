"""Every page in the URL map, empty and full, as an administrator, a viewer and a stranger see it."""

import re

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from harness import sample
from harness.seed import EMAIL
from harness.waiting import until
from tests.pages.crawl import crawl, page_routes

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
FIRST_PAGE_BYTES = 150_000
# Routes that no link leads to while there is little content. Another route draws the same page.
DRAWN_ELSEWHERE = {"projects.start", "build_watch.show"}
# The rules whose outcome a theme or a width can change.
LOOKS = ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "button-name", "link-name"]

AUDIT = """async ([within, options]) => {
  const { violations } = await axe.run(within, { ...options, iframes: false, resultTypes: ["violations"] });
  return violations.filter(({ impact }) => ["serious", "critical"].includes(impact))
    .map(({ id, nodes }) => `${id} at ${nodes[0].html.slice(0, 150)}`);
}"""
UNFOLD = "document.querySelectorAll('main details:not(.menu)').forEach((fold) => (fold.open = true))"
# A chat and a pane scroll inside the page, so each is measured too.
TOO_WIDE = """[document.documentElement, ...document.querySelectorAll(".transcript, .pane")]
  .some((box) => box.scrollWidth > box.clientWidth)"""


class Inspector:
    def __init__(self, hall, browsing):
        self.hall, self.browsing, self.faults, self.shown, self.states = hall, browsing, [], set(), set()

    def open(self, email=None):
        tab = self.browsing.open(self.hall, email)
        tab.add_init_script(f"if (window === top) {{ {AXE_SCRIPT}\n }}")
        tab.on("request", self._note_request)
        return tab

    def _note_request(self, request):
        if not request.url.startswith((f"{self.hall.url}/", "data:", "blob:")):
            self.faults.append(f"a request went to {request.url}")

    def look_at(self, tab, pages):
        """A route is checked again for each page that adds a kind of element, or is its empty state."""
        for page in sorted(pages, key=lambda page: -len(page.shape)):
            if (state := (page.endpoint, page.is_empty)) not in self.states or not page.shape <= self.shown:
                self.states.add(state)
                self.shown |= page.shape
                self.check(tab, page.url)
                if not tab.title().endswith(" ".join(page.title.split())):
                    self.faults.append(f"{page.url}: loaded again, it is another page")

    def check(self, tab, url, within="main"):
        """Wide and light, and then narrow and dark."""
        tab.goto(url)
        tab.evaluate(UNFOLD)
        found = tab.evaluate(AUDIT, [within, {}])
        tab.set_viewport_size(PHONE)
        tab.emulate_media(color_scheme="dark")
        found += tab.evaluate(AUDIT, [within, {"runOnly": LOOKS}])
        found += ["it scrolls sideways on a phone"] * tab.evaluate(TOO_WIDE)
        tab.set_viewport_size(DESKTOP)
        tab.emulate_media(color_scheme="light")
        self.faults += [f"{url}: {fault}" for fault in found + self.browsing.take_errors()]


@pytest.mark.sqlite_only
@pytest.mark.timeout(900)
def test_every_page_is_linked_accessible_quiet_and_fits_a_phone(app, new_hall, browsing):
    hall = new_hall().start()
    inspector = Inspector(hall, browsing)
    stranger = inspector.open()
    set_up_link = until(lambda: re.search(r"http\S+/setup\S+", hall.log()))[0]
    inspector.look_at(stranger, crawl(hall.client(), app.url_map, set_up_link))

    home = hall.set_up().main.url()
    admin, links_of_admin = inspector.open(EMAIL), hall.sign_in()
    inspector.look_at(inspector.open(loner := hall.new_user()), crawl(hall.sign_in(loner), app.url_map, "/"))

    sent_links, viewer = sample.everything(hall), hall.new_user(hall.main, "viewer")
    inspector.look_at(admin, crawl(links_of_admin, app.url_map, home, f"{home}search?q=target", "/admin/welcome"))
    empty = hall.new_project().url()
    inspector.look_at(admin, crawl(links_of_admin, app.url_map, empty, within=empty))
    inspector.look_at(inspector.open(viewer), crawl(hall.sign_in(viewer), app.url_map, home))
    inspector.look_at(stranger, crawl(hall.client(), app.url_map, "/", "/builds", *sent_links))

    browsing.expect_error("status of 404")
    for tab, url in ((admin, home), (admin, f"{home}nowhere"), (stranger, "/")):
        inspector.check(tab, url, within="html")  # the frames around the pages
    admin.goto(home)
    admin.keyboard.press("Control+K")
    expect(admin.get_by_role("option").first).to_be_visible()
    inspector.faults += admin.evaluate(AUDIT, ["#palette", {}])
    assert not inspector.faults, "\n".join(inspector.faults)
    assert page_routes(app.url_map) - {route for route, _empty in inspector.states} == DRAWN_ELSEWHERE


def test_a_first_page_is_small(page, project):
    page.goto(project.url("workspaces"))
    chat = page.get_by_role("main").get_by_role("link", name="General").get_attribute("href")
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")
    page.goto(chat)
    page.evaluate("document.fonts.ready")
    sizes = page.evaluate("performance.getEntries().map((entry) => entry.encodedBodySize ?? 0)")
    assert 50_000 < sum(sizes) <= FIRST_PAGE_BYTES
