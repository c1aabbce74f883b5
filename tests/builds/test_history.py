import shutil
import subprocess
import zipfile

import pytest

from webapp.core import files
from webapp.core.builds import diffs, history, privacy

pytestmark = pytest.mark.sqlite_only

PRIVATE_KEY = "-----BEGIN PRIVATE KEY-----\n" + "QUJD" * 16 + "\n-----END PRIVATE KEY-----\n"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_itself_reads_the_history(folder):
    folder.commit({"index.html": "one", "docs/说明.md": "two"})
    folder.commit({"index.html": "three"})
    git = ["git", "--git-dir", history.folder_of(folder.project_id) / "git"]
    subprocess.run([*git, "fsck", "--strict"], check=True)
    assert subprocess.check_output([*git, "rev-list", "--count", "HEAD"]) == b"2\n"
    assert subprocess.check_output([*git, "show", "HEAD~:index.html"]) == b"one"
    assert not history.folder_of(folder.project_id).is_relative_to(folder.scope.folder)


def test_dependencies_credentials_and_git_files_are_left_out(folder):
    left_out = [".env", "app/.ENV.local", "tls/server.pem", "id_ed25519", ".npmrc", "node_modules/a/b.js"]
    left_out += [".venv/bin/x", ".git/hooks/pre-commit", "sub/.GIT/config", "lib/.git", "a\\..\\b"]
    tree = folder.commit(dict.fromkeys(left_out, "x") | {"notes.txt": PRIVATE_KEY, "environment.js": "x"})
    assert list(tree) == ["environment.js"]


def test_ignore_and_attribute_files_change_nothing(folder):
    tree = folder.commit({".gitignore": "*", ".gitattributes": "* text eol=lf", "a.txt": "a\r\n"})
    assert history.read(folder.project_id, tree, "a.txt") == b"a\r\n"


def test_links_are_not_followed(folder, tmp_path):
    (tmp_path / "outside.txt").write_text("outside")
    folder.commit({"a.txt": "a"})
    (folder.scope.folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    (folder.scope.folder / "up").symlink_to(tmp_path)
    assert list(folder.commit()) == ["a.txt"]


def test_a_lock_left_by_a_crash_does_not_block_the_next_commit(folder):
    folder.commit({"a.txt": "a"})
    (history.folder_of(folder.project_id) / "git/refs/heads/main.lock").touch()
    assert "b.txt" in folder.commit({"b.txt": "b"})


def test_limits_name_what_is_too_much(folder, monkeypatch):
    monkeypatch.setattr(history, "MAX_FILE_MB", 1)
    monkeypatch.setattr(history, "MAX_FILES", 2)
    assert list(folder.commit({"film.mp4": bytes(files.MB + 1), "a": "a", "b": "b"})) == ["a", "b"]
    assert folder.snapshot.too_large == ["film.mp4"]
    assert not folder.snapshot.overflows
    folder.commit({"c": "c"})
    assert folder.snapshot.overflows


def test_a_diff_shows_what_was_added_changed_and_removed(folder):
    folder.commit({"a.txt": "one\ntwo\n", "gone.txt": "bye\n", "same.txt": "same"})
    parent = folder.head
    files.delete(folder.scope, "gone.txt")
    folder.commit({"a.txt": "one\nthree\n", "logo.png": b"\x89PNG\0"})
    assert diffs.between(folder.project_id, parent, folder.head) == [
        ("a.txt", "changed", ["@@ -1,2 +1,2 @@", " one", "-two", "+three"]),
        ("gone.txt", "removed", ["@@ -1 +0,0 @@", "-bye"]),
        ("logo.png", "added", None),
    ]


def test_the_zip_keeps_contents_and_the_executable_bit(folder):
    folder.commit({"run.sh": "echo hi", ".env": "TOKEN=abcdefgh"})
    (folder.scope.folder / "run.sh").chmod(0o755)
    with history.archive(folder.project_id, folder.commit(), "demo") as file, zipfile.ZipFile(file) as zipped:
        assert zipped.namelist() == ["demo/run.sh"]
        assert zipped.read("demo/run.sh") == b"echo hi"
        assert zipped.getinfo("demo/run.sh").external_attr >> 16 == 0o100755


@pytest.mark.parametrize(
    "saved", ['API_KEY="sk-abc123"\nMODE=production\n', "\ufeffapi_key = sk-abc123\r\nMODE=production"]
)
def test_values_of_secret_files_are_masked_wherever_they_appear(folder, saved):
    folder.commit({".env": saved})
    scrubber = privacy.Scrubber(folder.snapshot.secrets, {"/srv/data": "…"})
    shown = scrubber.data({"out": ["got sk-abc123 in production, /srv/data/x", "MODE=production", 5]})
    assert shown == {"out": ["got **** in production, …/x", "MODE=production", 5]}
    assert "QUJD" not in scrubber.text(PRIVATE_KEY)


def test_a_repository_still_works_after_a_copy_dropped_its_empty_folders(folder):
    folder.commit({"a.txt": "a"})
    for path in sorted(history.folder_of(folder.project_id).rglob("*"), reverse=True):
        if path.is_dir() and not any(path.iterdir()):
            path.rmdir()
    assert list(folder.commit({"b.txt": "b"})) == ["a.txt", "b.txt"]
