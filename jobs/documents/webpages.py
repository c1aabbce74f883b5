"""The readable text of a web page: its content with headings, lists, tables and links, without the boilerplate."""

import contextlib
import re
from urllib.parse import urljoin

_BOILERPLATE = (
    "script, style, noscript, template, svg, iframe, nav, select, button, dialog, [hidden], [role=navigation]"
)


def extract_text(content: bytes, charset: str | None, url: str) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(content, "lxml", from_encoding=charset)
    title = page.title.get_text(strip=True) if page.title else ""
    for element in page.select(f"title, {_BOILERPLATE}"):
        element.extract()
    main = page.select_one("main, [role=main]")
    body = main if main and main.get_text(strip=True) else page
    for link in body.select("a[href]"):
        target = str(link.attrs.pop("href"))
        with contextlib.suppress(ValueError):
            if not target.startswith(("#", "javascript:", "data:")):
                link["href"] = urljoin(url, target)
    converter = MarkdownConverter(heading_style="atx", strip=["img"], escape_underscores=False, escape_asterisks=False)
    try:
        text = converter.convert_soup(body)
    except RecursionError:  # tags that are never closed nest without end
        text = body.get_text("\n", strip=True)
    text = re.sub(r"\n\s*\n", "\n\n", text).strip() or "[The page has no text. It may need JavaScript.]"
    return f"{title}\n\n{text}".strip()
