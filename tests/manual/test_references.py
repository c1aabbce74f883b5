"""What the manual points to exists, and what the product has is in the manual."""

import re

import pytest
from markdown_it import MarkdownIt

from jobs.tools.base import TOOLS
from webapp.cli import COMMANDS
from webapp.core.notify import kinds
from webapp.infra.process.config import PREFIX, ROOT, Settings
from webapp.infra.process.discovery import modules_in

MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *MANUAL]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def spans(page):
    """Every link, image, piece of code and run of text, outside the blocks of code."""
    return [span for block in MarkdownIt("js-default").parse(page.read_text()) for span in block.children or ()]


def links(page):
    targets = (span.attrs.get("href") or span.attrs.get("src") for span in spans(page))
    for path, _mark, anchor in (target.partition("#") for target in targets if target and "://" not in target):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def unmentioned(names, page):
    text = (ROOT / "docs" / page).read_text()
    return [name for name in names if not re.search(rf"`{name}\b", text)]


@each_page
def test_links_lead_somewhere(page):
    broken = [(to, anchor) for to, anchor in links(page) if not to.exists() or (anchor and anchor not in anchors(to))]
    assert not broken


@each_page
def test_the_source_files_that_a_page_names_exist(page):
    code = (span.content for span in spans(page) if span.type == "code_inline")
    paths = [
        text
        for text in code
        if re.fullmatch(r"(webapp|core|jobs|templates|static|tests|harness|bench|bin)/[a-z0-9_./]*", text)
    ]
    assert not [path for path in paths if not (ROOT / path).exists() and not (ROOT / "webapp" / path).exists()]


def test_every_page_is_linked_from_another():
    assert set(MANUAL) <= {to for page in PAGES for to, _anchor in links(page) if to != page}


def test_every_setting_and_command_is_described():
    assert not unmentioned([PREFIX + name.upper() for name in Settings.model_fields], "settings.md")
    assert not unmentioned([f"crewhall {name}" for name in COMMANDS], "settings.md")


def test_every_tool_and_kind_of_channel_is_described():
    modules_in("jobs.tools")
    modules_in("jobs.builds")
    assert not unmentioned(TOOLS, "tools.md")
    assert not unmentioned(kinds.available(), "notices.md")
