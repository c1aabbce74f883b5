import gzip
import re

import pytest
from flask import g, render_template_string
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html

from webapp.infra.text.i18n import _
from webapp.views.common.rendering import markdown

pytestmark = pytest.mark.sqlite_only

PIECES = [
    *("<script>", "<img src=x>", '<hx-partial hx-target="body">', '" hx-get="/x', "&lt;", "javascript:alert(1)"),
    *("![", "[", "](", ")", ' "', "http://example.com/", "/p/1", "<", ">", "`", "\n```html\n", "\n", "|a|\n|-|\n"),
]


@pytest.fixture
def render(app):
    with app.test_request_context(method="POST", data={"name": "<typed>"}, headers={"Cookie": "zone=Asia/Tokyo"}):
        yield render_template_string


def test_markdown_can_neither_run_nor_fetch_anything(render):
    @settings(max_examples=200, derandomize=True, deadline=None, database=None)
    @given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
    def check(text):
        rendered = markdown.markdown(text)
        assert "<hx-" not in rendered
        for element in html.fromstring(rendered).iterdescendants():
            assert element.tag in markdown.TAGS | {"button", "svg", "use"}
            assert not [name for name in element.attrib if name.startswith(("hx-", "on", "src", "style"))]
            assert element.tag != "a" or element.get("href", "http:").startswith("http:")

    check()


def test_addresses_become_links_and_file_names_do_not(render):
    links = html.fromstring(markdown.markdown("See https://example.com/a and notes.md")).findall(".//a")
    assert [link.get("href") for link in links] == ["https://example.com/a"]


def test_long_markdown_is_formatted_and_huge_markdown_is_shown_as_written(render):
    assert markdown.markdown("**a** " * 1000).count("<strong>") == 1000
    assert markdown.markdown("**<a>** " * 10_000).count("**&lt;a&gt;**") == 10_000


def test_times_are_in_the_zone_of_the_viewer(render):
    assert re.fullmatch(r"Jan 1, 1970 9:00\sAM", render("{{ 1 | when }}"))
    assert render("{{ '1970-01-01T00:00:00.000Z' | when }}") == render("{{ 1 | when }}")


def test_a_refused_form_shows_what_was_typed_and_each_error_once(render):
    g.errors = {"name": _("Too odd."), "elsewhere": _("No such field.")}
    page = html.fromstring(render('{% call ui.form() %}{{ ui.field("name", "Name", "stored") }}{% endcall %}'))

    assert page.get_element_by_id("field-name").value == "<typed>"
    assert [alert.text_content().strip() for alert in page.xpath("//*[@role='alert']")] == [
        "No such field.",
        "Too odd.",
    ]


def test_a_quote_in_a_label_stays_inside_its_attribute(render):
    button = render("""{{ ui.button("Go", confirm=_('Say "%(word)s"', word=word)) }}""", word='"><b>')
    assert html.fromstring(button).get("data-confirm") == 'Say ""><b>"'


def test_a_chat_with_all_that_it_loads_weighs_under_150_kb_and_is_cached(admin_client, project_id):
    def packed(url):
        with admin_client.get(url, headers={"Accept-Encoding": "gzip"}) as response:
            assert response.status_code == 200
            return response.data, response.cache_control.max_age

    listing = html.fromstring(admin_client.get(f"/p/{project_id}/workspaces").text)
    page, _age = packed(listing.find_class("title")[0].get("href"))
    urls = set(re.findall(r'/static/[^"#]+', gzip.decompress(page).decode()))
    fonts = re.findall(r"url\((.+?)\)", admin_client.get("/static/app.css").text)
    loaded = [packed(url) for url in [*urls, *(f"/static/{font}" for font in fonts)]]

    assert all("?v=" in url for url in urls)
    assert {age for _body, age in loaded} == {365 * 86_400}
    assert len(page) + sum(len(body) for body, _age in loaded) < 150_000
