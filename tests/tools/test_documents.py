import datetime
import io

import docx
import openpyxl
import pypdf
import pytest
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from jobs.documents import formats, webpages
from webapp.core import files
from webapp.infra.errors import Invalid

TABLE = 'name,amount,note\nAnna,12.5,"late, again"\nBob,007,paid'


def saved(document):
    (document.write if isinstance(document, pypdf.PdfWriter) else document.save)(buffer := io.BytesIO())
    return buffer.getvalue()


def pdf(words):
    writer = pypdf.PdfWriter()
    page, content = writer.add_blank_page(300, 300), StreamObject()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = {NameObject("/F"): DictionaryObject({NameObject(key): NameObject(name) for key, name in font.items()})}
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject(fonts)})
    content.set_data(f"BT /F 12 Tf 20 200 Td ({words}) Tj ET".encode())
    page.replace_contents(content)
    writer.add_blank_page(300, 300)
    return writer


def without_notes(text):
    return "\n".join(line for line in text.splitlines() if not line.startswith("["))


@pytest.mark.sqlite_only
def test_read_file_reads_a_pdf_in_pages_whatever_the_case_of_its_name(bench):
    files.write(bench.scope, "Report.PDF", saved(pdf("Revenue rose")))
    assert bench.read_file(path="Report.PDF", limit=2).text.startswith("[Page 1]\nRevenue rose\n[Lines 1 to 2 of 4.")
    assert "It may be a scan" in bench.read_file(path="Report.PDF", offset=3).text
    files.write(bench.scope, "photo.png", b"\x89PNG\0\0")
    assert "is not UTF-8 text" in bench.read_file(path="photo.png").text


def test_a_locked_or_damaged_document_says_so():
    (locked := pdf("Private")).encrypt("password")
    with pytest.raises(Invalid, match="This PDF is locked"):
        formats.extract_text(saved(locked), ".pdf", None)
    for suffix in (".pdf", ".docx", ".xlsx", ".xls"):
        with pytest.raises(Invalid, match="may be damaged"):
            formats.extract_text(b"not a document", suffix, None)


def test_word_keeps_headings_and_tables_in_their_order():
    document = docx.Document()
    document.add_heading("Plan", 1)
    for cell, text in zip(document.add_table(2, 2)._cells, ["Who", "When", "李", "May"], strict=True):
        cell.text = text
    document.add_paragraph("The_end")
    expected = "# Plan\n\n| Who | When |\n| --- | --- |\n| 李 | May |\n\nThe_end"
    assert formats.extract_text(saved(document), ".docx", None) == expected


def test_excel_shows_every_sheet_as_people_see_it():
    book = openpyxl.Workbook()
    book.active.append([datetime.date(2024, 2, 1), 0.1 + 0.2, 0.075, 42, None, "=B1*2"])
    book.active["C1"].number_format, book.active["D1"].number_format = "0.0%", "00000"
    book.create_sheet("Old").append(["a,b"])
    book["Old"].sheet_state = "hidden"
    expected = '[Sheet: Sheet]\n2024-02-01,0.3,7.5%,00042,,=B1*2\n[Sheet: Old] (hidden)\n"a,b"'
    assert formats.extract_text(saved(book), ".xlsx", None) == expected


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode("utf-8-sig"),
        TABLE.replace("\n", "\r\n").encode("utf-16"),
        TABLE.replace("\n", "\r").encode(),
        b"name;amount;note\n\nAnna;12.5;late, again\n;;\nBob;007;paid\n",
        b"sep=|\nname|amount|note\nAnna|12.5|late, again\nBob|007|paid",
        b"name\tamount\tnote\nAnna\t12.5\tlate, again\nBob\t007\tpaid",
    ],
)
def test_csv_reads_the_same_however_it_was_saved(content):
    assert without_notes(formats.extract_text(content, ".csv", None)) == TABLE


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Name,Stadt\nMüller,Köln\nRenée,Zürich", "cp1252"),
        ("имя,город\nИван,Москва\nОльга,Казань", "cp1251"),
        ("姓名,城市,部门\n张三,北京,销售部\n李四,上海,市场部", "gbk"),
        ("名前,住所,備考\n田中,東京,よろしくお願いします\n鈴木,大阪,ありがとう", "cp932"),
    ],
)
def test_csv_from_a_local_excel_is_never_misread_and_opens_with_its_encoding(text, encoding):
    with pytest.raises(Invalid, match="not in UTF-8"):
        formats.extract_text(text.encode(encoding), ".csv", None)
    assert formats.extract_text(text.encode(encoding), ".csv", encoding) == text


def test_a_quote_that_is_never_closed_hides_no_row():
    assert formats.extract_text(b'a,b\n1,"open\n2,last', ".csv", None).endswith('1,"open\n2,last')


def test_a_web_page_gives_its_content_without_its_boilerplate():
    page = """<meta charset="gbk"><title>新闻</title><nav>Menu</nav><script>steal()</script>
        <main><h1>Today</h1><p hidden>Unseen</p><p>Rain &amp; <a href="/wind">wind</a><img src="x.png"></main>
        <footer>Legal</footer>"""
    text = webpages.extract_text(page.encode("gbk"), None, "https://news.example/a/")
    assert text == "新闻\n\n# Today\n\nRain & [wind](https://news.example/wind)"
