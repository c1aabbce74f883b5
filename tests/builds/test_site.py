import pytest

from webapp.core.builds import site

pytestmark = pytest.mark.sqlite_only


def site_with(folder, *paths):
    folder.commit(dict.fromkeys(paths, "x"))
    return site.find(folder.project_id, folder.head)


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["index.html", "blog/index.html"], ""),
        (["index.html", "build/index.html"], ""),
        (["index.html", "package.json", "dist/index.html", "dist/about/index.html"], "dist"),
        (["web/out/index.html", "web/public/index.html"], "web/out"),
        (["site/index.html", "site/a/index.html"], "site"),
    ],
)
def test_the_site_is_a_frameworks_output_or_the_topmost_page(folder, paths, expected):
    assert site_with(folder, *paths).folder == expected


def test_files_without_a_page_are_no_site(folder):
    assert site_with(folder, "report.md") is None


def test_addresses_are_read_as_a_static_host_reads_them(folder):
    found = site_with(folder, "package.json", "out/index.html", "out/about.html", "out/blog/index.html")
    asked = ["", "about", "blog/", "../package.json"]
    assert [found.find(path) for path in asked] == ["index.html", "about.html", "blog/index.html", None]
    assert [found.lacks_slash(path) for path in ("", "/", "about", "blog", "/blog", "blog/")] == [0, 0, 0, 1, 1, 0]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.html", '<a href="/">x</a><a HREF=/nowhere>', '<a href="/P/">x</a><a HREF=/P/nowhere>'),
        ("a.html", '<img src="/img/a.png" srcset="/img/a.png 1x, /img/b.png 2x">', None),
        ("a.html", '<script src="//example.com/a.js"></script>', '<script src="//example.com/a.js"></script>'),
        ("a.css", "a{background:url(/img/a.png)}", None),
        ("a.js", 'load("/img/" + name, `/app.js`)', 'load("/P/img/" + name, `/P/app.js`)'),
        ("a.js", 'path.split("/"); "/app.json"; a /img/ 2', 'path.split("/"); "/app.json"; a /img/ 2'),
    ],
)
def test_root_relative_addresses_move_below_the_prefix(folder, path, text, expected):
    found = site_with(folder, "index.html", "app.js", "img/a.png")
    assert found.below("/P/", path, text) == (expected or text.replace("/img/", "/P/img/"))


def test_the_preview_script_goes_after_the_doctype():
    assert site.with_script("<!-- a --><!DOCTYPE html><p>", "x") == "<!-- a --><!DOCTYPE html><script>x</script><p>"
    assert site.with_script("<p>", "x") == "<script>x</script><p>"
