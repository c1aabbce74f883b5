"""Markdown as models write it, and the files that it names."""

import time
from urllib.parse import parse_qs, urlsplit

import pytest
from flask import g
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html

from webapp.core import files
from webapp.core.accounts import projects
from webapp.core.workspaces import workspaces
from webapp.views.common.rendering.markdown import MARKDOWN_LIMIT, TAGS, markdown

pytestmark = pytest.mark.sqlite_only

PIECES = [
    *("$", "$$", "\\(", "\\)", "\\[", "\\]", "x^2", "\n", "\n\n", "> ", "- ", "- [x] ", "    ", "[^1]", "[^1]: ", "**"),
    *("注意：", "。", "<br>", "<b onclick=x>", '"', "```mermaid\n", "```math\n", "\n```\n", "![", "[", "](", ")", "`"),
    *("chart.png", "sandbox:/", "../", "%00", "//example.com/", "http://example.com/", '<a data-file="chart.png"'),
]


@pytest.fixture
def scope(app, actor, project_id):
    """A working folder with a few files, inside a request of its project."""
    scope = workspaces.create(actor, "Research").scope
    for path in ("chart.png", "report.csv", "out/月报 1.md", "out/inner.png"):
        files.write(scope, path, b"x")
    with app.test_request_context():
        g.project = projects.get(project_id)
        yield scope.name


def parse(*arguments):
    return html.fromstring(markdown(*arguments))


def texts(text, xpath):
    return [element.text_content().strip() for element in parse(text).xpath(xpath)]


def path_in(address):
    return parse_qs(urlsplit(address).query)["path"][0]


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        (r"So \(a_1 * b_1\) and $c_2 * d_2$.", ["a_1 * b_1", "c_2 * d_2"]),
        ("$x$, $2x$, $mc$, $f(x, y)$, $5$ and $ y = 1 $", ["x", "2x", "mc", "f(x, y)", "5", "y = 1"]),
        (r"面积为$\pi r^2$，即$S_\text{圆}$。", [r"\pi r^2", r"S_\text{圆}"]),
        (r"It costs $5, so $n \times \$5$ in all, or $20.", [r"n \times \$5"]),
        ("| a |\n|---|\n| $a<b$ |", ["a<b"]),
    ],
)
def test_inline_formulas_keep_their_source(text, sources):
    assert texts(text, "//*[@data-draw='formula']") == sources


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("Then $$a+b$$ holds", "a+b"),
        (r"Then \[a+b\] holds", "a+b"),
        ("Then:\n$$\na\n=\nb\n- c\n$$\nholds", "a\n=\nb\n- c"),
        ("1. Then:\n   \\[\n   a \\\\[2pt]\n\n   b\n   \\]\n2. More", "a \\\\[2pt]\n\nb"),
        ("> $$a\n> + b$$", "a\n+ b"),
        ("$$\na+b\n$$.", "a+b"),
        ("```math\na+b\n```", "a+b"),
    ],
)
def test_display_formulas_keep_their_source(text, source):
    assert texts(text, "//*[@data-draw='display-formula']") == [source]


@pytest.mark.parametrize(
    "text",
    [
        *("From $5 to $10", "$5-$10", "$5/$10", "US$5 or US$6", "5$ or 6$", "5 $ + 6 $ = 11 $", "$5 + $6 = $11"),
        *("$5 (in US$)", "原价$5，现价$3", "价格$5，单位是$。", "$HOME/$USER", "${a}_${b}", "$PATH:$(pwd)", "$a=$b"),
        *("$$ or $$$", "$$ and $$ again", "$, $$, $$$", "the $ sign and the $ key", "$5 each, paid in $."),
    ],
)
def test_prices_and_shell_variables_stay_as_written(text):
    assert parse(text).text_content().strip() == text


def test_a_closing_mark_on_a_line_of_its_own_opens_no_formula():
    assert texts("First $$\na+b\n$$\n\nThen $$\nc+d\n$$\nDone", "//*[@data-draw]") == ["a+b", "c+d"]


def test_code_and_escapes_hold_no_formula(scope):
    assert not texts("`$a^2$` \\$a^2\\$ \\[1\\] \\[see note\\] $5 `=$`\n\n```\n$$\na\n$$\n```", "//*[@data-draw]")


def test_what_is_still_being_written_shows_its_source(scope):
    assert texts("\\[\na\n=\n", "//p") == ["\\[\na\n="]
    diagram = "```mermaid\ngraph TD\nA-->B\n```"
    assert not [end for end in range(len(diagram)) if texts(diagram[:end], "//*[@data-draw]")]
    assert texts(diagram, "//*[@data-draw='diagram']/pre") == ["graph TD\nA-->B"]


def test_footnotes_have_no_ids_and_one_that_nothing_cites_still_shows():
    text = "Yes[^1], not [^a-z].\n\n[^1]: The **source**.\n[^2]: Not cited."
    assert texts(text, "//button") == ["[1]", "[1]", "[2]"]
    assert texts(text, "//*[@class='footnote']/div") == ["The source.", "Not cited."]
    assert not texts(text, "//*[@id]")


def test_a_task_list_has_boxes_that_cannot_be_changed():
    boxes = parse("- [x] Done\n- [ ] Open\n- Plain").xpath("//label/input[@disabled]")
    assert [(box.checked, box.tail.strip()) for box in boxes] == [(True, "Done"), (False, "Open")]


def test_a_cell_breaks_its_line_at_br():
    cell = parse("| a |\n|---|\n| b<br>c<BR />d `<br>` <br class=x> |").find(".//td")
    assert len(cell.findall("br")) == 2
    assert cell.text_content().endswith("<br> <br class=x>")


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("**注意：**请先备份", ["注意："]),
        ("这是**“重点”**内容，**其二。**Next", ["“重点”", "其二。"]),
        ("これは**「大事」**です。~~（旧）~~新", ["「大事」", "（旧）"]),
        ("使用**`ls`**命令，**50%**的人", ["ls", "50%"]),
        ("甲 ** 乙 ** 丙 a**(b)**c", []),
    ],
)
def test_emphasis_works_beside_cjk_punctuation(text, marked):
    assert texts(text, "//strong | //s") == marked


@pytest.mark.parametrize(
    ("text", "links"),
    [
        (
            "见 https://example.com/a。然后https://example.com/b，再说",
            ["https://example.com/a", "https://example.com/b"],
        ),
        (
            "（https://example.com/?q=1）和**https://example.com/c**吧",
            ["https://example.com/?q=1", "https://example.com/c"],
        ),
        ("访问https://example.com获取", ["https://example.com"]),
        ("詳細はhttps://example.com/docsを参照", ["https://example.com/docs"]),
        ("https://example.com/wiki/北京。", ["https://example.com/wiki/北京"]),
    ],
)
def test_a_link_ends_where_the_sentence_goes_on(text, links):
    assert texts(text, "//a[@href]") == links


def test_links_and_pictures_lead_to_the_files_that_they_name(scope):
    for prefix in ("", "./", "/workspace/", "sandbox:/", "sandbox:/workspace/", "sandbox:/mnt/data/"):
        text = parse(f'[Report]({prefix}report.csv#top) ![A "chart"]({prefix}chart.png)', scope)
        assert [path_in(link) for link in text.xpath("//a/@href")] == ["report.csv", "chart.png"]
        [picture] = text.xpath("//a/img")
        assert f"/files/{scope}/content?" in picture.get("src")
        assert (path_in(picture.get("src")), picture.get("alt")) == ("chart.png", 'A "chart"')
    assert path_in(parse("![x](<out/月报 1.md>)", scope).xpath("//a[not(img)]/@href")[0]) == "out/月报 1.md"


def test_a_document_names_files_from_its_own_folder(scope):
    pictures = parse("![](inner.png) ![](../chart.png) ![](/workspace/chart.png)", scope, "out").xpath("//img/@src")
    assert [path_in(picture) for picture in pictures] == ["out/inner.png", "chart.png", "chart.png"]


def test_what_names_no_file_of_the_chat_is_only_its_label(scope):
    addresses = ("gone.png", "../chart.png", "/chart.png", "//example.com/chart.png", "chart.png/x", "%00", "a" * 300)
    for address, within in [("chart.png", None), *((address, scope) for address in addresses)]:
        text = parse(f"[Label]({address}) ![Label]({address})", within)
        assert text.text_content().split() == ["Label", "Label"]
        assert not text.xpath("//@href | //@src"), address


def test_an_html_file_that_is_too_large_to_run_shows_its_source(admin_client, actor, project_id):
    scope = workspaces.create(actor, "Research").scope
    files.write(scope, "large.html", b"<p>Row</p>\n" * 1_000_000)
    folder = f"/p/{project_id}/files/{scope.name}"

    preview = html.fromstring(admin_client.get(f"{folder}/preview?path=large.html").text)
    assert not preview.xpath("//iframe")
    assert preview.xpath("string(//pre)").startswith("<p>Row</p>")
    assert "Only the beginning is shown." in preview.text_content()
    assert admin_client.get(f"{folder}/page?path=large.html").status_code == 413


def test_any_mixture_stays_inert(scope):
    @settings(max_examples=400, derandomize=True, deadline=None, database=None)
    @given(st.lists(st.sampled_from(PIECES), max_size=16).map("".join))
    def check(text):
        rendered = parse(text, scope)
        assert {element.tag for element in rendered.iter()} <= TAGS | {"img", "svg", "use"}
        assert not rendered.xpath("//@*[starts-with(name(), 'on') or name() = 'style' or name() = 'id']")
        assert all(path_in(source) == "chart.png" for source in rendered.xpath("//@src"))
        assert all(link.startswith(("http://", f"/p/{g.project.id}/files/")) for link in rendered.xpath("//a/@href"))

    check()


@pytest.mark.parametrize(
    "piece", ["$a ", "$$a\n", "\\(", "\\[\n", "\\[a\n", "$\\", "[^", "[^a\n", "**注：", "http://a.b。", "[a](b)", "$ "]
)
def test_hostile_text_is_quick(scope, piece):
    text = ("[^1]: Note\n\n" + piece * MARKDOWN_LIMIT)[:MARKDOWN_LIMIT]
    started = time.process_time()
    markdown(text, scope)
    assert time.process_time() - started < 5
