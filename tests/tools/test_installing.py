"""git, pip and npm inside each sandbox, against indexes on loopback."""

import io
import json
import shutil
import subprocess
import tarfile
import zipfile

import pytest

pytestmark = pytest.mark.sqlite_only


def wheel():
    members = {
        "greeting.py": "WORD = 'from pip'",
        "greeting-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
        "greeting-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "greeting-1.0.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return packed.getvalue()


def tarball():
    members = {"package.json": b'{"name": "greeting", "version": "1.0.0"}', "index.js": b"module.exports = 'from npm'"}
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def test_pip_installs_from_the_machines_index_for_later_commands(sandboxed, site, monkeypatch):
    name = "greeting-1.0-py3-none-any.whl"
    site.pages["/simple/greeting/"] = (200, {"Content-Type": "text/html"}, f'<a href="/{name}">{name}</a>'.encode())
    site.pages[f"/{name}"] = wheel()
    monkeypatch.setenv("PIP_INDEX_URL", f"http://user:password@{site.host}/simple")
    sandboxed.allow("http", site.host)
    installed = sandboxed.shell(command="pip install greeting")
    assert not installed.failed and not installed.files, installed.text
    assert sandboxed.shell(command="python3 -c 'import greeting; print(greeting.WORD)'").text == "from pip"
    assert not any(request.headers["Authorization"] for request in site.seen)


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_npm_installs_from_the_machines_registry(sandboxed, site, monkeypatch):
    version = {"name": "greeting", "version": "1.0.0", "dist": {"tarball": f"{site.url}/greeting.tgz"}}
    listing = {"name": "greeting", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
    site.pages |= {"/greeting": json.dumps(listing).encode(), "/greeting.tgz": tarball()}
    monkeypatch.setenv("npm_config_registry", site.url)
    sandboxed.allow("http", site.host)
    result = sandboxed.shell(command="npm install greeting && node -p 'require(\"greeting\")'")
    assert result.text.endswith("from npm") and result.files == ["package-lock.json", "package.json"]


def test_git_clones_and_commits(sandboxed, site, tmp_path):
    (origin := tmp_path / "origin").mkdir()
    (origin / "README").write_text("from git")
    commit = "git -c user.name=T -c user.email=t@example.com commit -qm One"
    steps = f"git init -q && git add . && {commit} && git update-server-info"
    subprocess.run(steps, shell=True, cwd=origin, check=True)
    site.pages |= {f"/{path.relative_to(origin)}": path.read_bytes() for path in origin.rglob("*") if path.is_file()}
    sandboxed.allow("http", site.host)
    clone = f"git clone -q {site.url}/.git copy && cd copy && git commit -q --allow-empty -m Two && cat README"
    assert sandboxed.shell(command=clone).text == "from git"
