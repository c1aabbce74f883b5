"""Static files are cached for a year, so every address of a script must change when any script does."""

import gzip
import os
import re
import shutil
from urllib.parse import urljoin, urlsplit

import pytest
from flask import Flask, url_for

from webapp.infra.process.config import ROOT
from webapp.views.common.rendering import assets

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def static(tmp_path):
    return shutil.copytree(ROOT / "static", tmp_path / "static")


@pytest.fixture
def site(static):
    site = Flask(__name__, static_folder=static)
    assets.init_app(site)
    return site


def address(site, filename):
    with site.test_request_context():
        return url_for("static", filename=filename)


def get(site, url, **headers):
    return site.test_client().get(url, headers=headers, buffered=True)


def module_addresses(site):
    """The addresses that a browser would load, starting from the scripts that templates name."""
    templates = "".join(path.read_text() for path in (ROOT / "templates").rglob("*.html"))
    pending = {address(site, name) for name in re.findall(r'script\("(.+?)"\)', templates)}
    seen = set()
    while pending:
        seen.add(url := pending.pop())
        response = get(site, url)
        assert (response.status_code, response.mimetype) == (200, "text/javascript"), url
        pending |= {
            urljoin(url, target)
            for target in re.findall(r"""["'`](?![./]+vendor/)([./]\S*\.js\S*?)["'`]""", response.text)
        } - seen
    return seen


def test_every_module_is_loaded_under_exactly_one_address(site, static):
    modules = [path.relative_to(static).as_posix() for path in (static / "js").rglob("*.js")]
    assert module_addresses(site) == {address(site, name) for name in modules}


def test_a_change_to_an_imported_module_changes_the_address_of_every_module(site, static):
    before, stylesheet = module_addresses(site), address(site, "app.css")
    with (static / "js/lib/toast.js").open("a") as file:
        file.write("// changed\n")
    assert not before & module_addresses(site)
    assert address(site, "app.css") == stylesheet


def test_a_new_modification_time_alone_keeps_the_address(site, static):
    before = address(site, "js/app.js")
    os.utime(static / "js/app.js", (0, 0))
    assert address(site, "js/app.js") == before


@pytest.mark.parametrize(
    "source",
    [
        'new URL("./a.js", import.meta.url);',
        'import "./a.js";',
        "import {\n  a,\n} from '../a.js';",
        'export * from "./a.js";',
        'import("./a.js");',
    ],
)
def test_each_form_of_import_gets_the_version(site, static, source):
    (static / "js/new.js").write_text(source)
    url = address(site, "js/new.js")
    assert get(site, url).text == source.replace("a.js", f"a.js?{urlsplit(url).query}")


@pytest.mark.parametrize("filename", ["js/app.js", "app.css", "vendor/htmx-4.0.2/htmx.min.js"])
def test_a_file_is_the_same_compressed_or_without_a_version(site, filename):
    compressed = get(site, address(site, filename), **{"Accept-Encoding": "gzip"})
    assert gzip.decompress(compressed.data) == get(site, f"/static/{filename}").data
    assert compressed.cache_control.immutable


@pytest.mark.parametrize("filename", ["js/missing.js", "js/lib", "js/../../outside.js"])
def test_anything_but_a_static_file_is_not_found(site, static, filename):
    (static.parent / "outside.js").touch()
    assert get(site, f"/static/{filename}").status_code == 404
