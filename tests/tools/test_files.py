import os
import re
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs.documents import isolation, paging
from webapp.core import files
from webapp.core.files import safe_paths
from webapp.core.inbox import access_requests
from webapp.infra.errors import Forbidden

pytestmark = pytest.mark.sqlite_only


def test_files_are_written_edited_copied_moved_and_deleted(bench):
    assert bench.list_dir().text == "AGENT.md"
    assert bench.write_file(path="notes/a.txt", content="one\n").files == ["notes/a.txt"]
    bench.append_file(path="./notes/a.txt", content="two\n")
    bench.edit_file(path="/workspace/notes/a.txt", oldString="two", newString="三")
    assert bench.copy_file(**{"from": "notes/a.txt", "to": "b.txt"}).files == ["b.txt"]
    bench.move_file(**{"from": "b.txt", "to": "deep/c.txt"})
    bench.move_file(**{"from": "deep/c.txt", "to": "deep/c.txt"})
    bench.make_dir(path="empty/inner")
    bench.delete_file(path="notes/a.txt")
    assert bench.read_file(path="deep/c.txt").text == "one\n三"
    assert bench.list_dir(path=".").text.split() == ["AGENT.md", "deep/", "empty/", "notes/"]


@pytest.mark.parametrize(
    ("tool", "arguments", "reason"),
    [
        ("read_file", {"path": "none.txt"}, "There is no file or folder named none.txt"),
        ("read_file", {"path": "folder"}, "is a folder"),
        ("read_file", {"path": "pipe"}, "not an ordinary file"),
        ("read_file", {"path": "a\x00b"}, "not a usable path"),
        ("read_file", {"path": "twice.txt", "offset": 9}, "only 1 lines"),
        ("read_file", {"path": "twice.txt", "encoding": "hex"}, "no encoding named hex"),
        ("read_file", {}, "path: Field required"),
        ("write_file", {"path": "twice.txt/below", "content": ""}, "needs a folder"),
        ("write_file", {"path": "x" * 300, "content": ""}, "too long"),
        ("write_file", {"path": ".", "content": ""}, "is a folder"),
        ("delete_file", {"path": "folder"}, "is a folder"),
        ("move_file", {"from": "folder", "to": "other"}, "is a folder"),
        ("edit_file", {"path": "twice.txt", "oldString": "aa", "newString": ""}, "more than once"),
        ("edit_file", {"path": "twice.txt", "oldString": "b", "newString": ""}, "is not in"),
        ("grep", {"pattern": "("}, "not a regular expression"),
        ("list_dir", {"path": "none"}, "There is no file or folder"),
    ],
)
def test_a_bad_call_is_told_why_and_changes_nothing(bench, core, tool, arguments, reason):
    files.write(bench.scope, "twice.txt", b"aaa")
    files.make_folder(bench.scope, "folder")
    os.mkfifo(bench.scope.folder / "pipe")
    result = getattr(bench, tool)(**arguments)
    assert result.failed and reason in result.text and str(core.data) not in result.text
    assert sorted(path.name for path in bench.scope.folder.iterdir()) == ["folder", "pipe", "twice.txt"]


def test_an_edit_keeps_windows_line_ends_and_the_right_to_run(bench):
    files.write(bench.scope, "a.sh", b"\xef\xbb\xbfone\r\ntwo\r\n")
    (bench.scope.folder / "a.sh").chmod(0o755)
    bench.edit_file(path="a.sh", oldString=bench.read_file(path="a.sh").text, newString="1\n2\n3")
    assert files.read(bench.scope, "a.sh") == b"\xef\xbb\xbf1\r\n2\r\n3\r\n"
    assert files.find(bench.scope, "a.sh").executable


def test_no_link_leads_out_of_the_folder(bench, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "private.txt").write_text("private-value")
    files.write(bench.scope, "real.txt", b"inside")
    for name, target in {"folder": outside, "file": outside / "private.txt", "near": "real.txt"}.items():
        (bench.scope.folder / name).symlink_to(target)
    for path in ("file", "folder/private.txt", "../" * 20 + f"{outside}/private.txt", f"{outside}/private.txt"):
        attempts = [bench.read_file(path=path), bench.copy_file(**{"from": path, "to": "copy"})]
        attempts += [bench.write_file(path=path, content="x"), bench.append_file(path=path, content="x")]
        assert all(attempt.failed for attempt in attempts)
    assert bench.grep(pattern="private-value").text == "Nothing matches."
    assert bench.read_file(path="near").text == "inside"
    assert not bench.delete_file(path="file").failed and (outside / "private.txt").read_text() == "private-value"


def test_a_link_that_appears_after_the_check_is_not_followed(bench, tmp_path, monkeypatch):
    (tmp_path / "private.txt").write_text("private-value")
    files.write(bench.scope, "a.txt", b"inside")
    resolve = safe_paths._resolve

    def resolve_then_swap(root, path):
        resolved = resolve(root, path)
        (bench.scope.folder / "a.txt").unlink()
        (bench.scope.folder / "a.txt").symlink_to(tmp_path / "private.txt")
        return resolved

    monkeypatch.setattr(safe_paths, "_resolve", resolve_then_swap)
    with pytest.raises(Forbidden):
        files.read(bench.scope, "a.txt")


def test_an_agent_reads_its_own_files_and_cannot_change_them(bench):
    bench.save_agent_files({"skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies.\n---\nSort by date."})
    bench.write_file(path="skills/mine.txt", content="by date")
    assert bench.read_file(path="skills/tidy/SKILL.md").text.endswith("Sort by date.")
    assert bench.list_dir(path="skills").text.split() == ["mine.txt", "tidy/"]
    assert bench.grep(pattern="by date").text == "skills/mine.txt:1:by date\nskills/tidy/SKILL.md:5:Sort by date."
    assert bench.glob(pattern="**/*.md", path="skills/tidy").text == "skills/tidy/SKILL.md"
    for change in (bench.write_file(path="AGENT.md", content="x"), bench.delete_file(path="AGENT.md")):
        assert "read only" in change.text
    assert bench.read_file(path="MEMORY.md").failed


def test_the_file_whitelist_opens_a_folder_but_never_the_data(bench, core, tmp_path):
    (tmp_path / "report.txt").write_text("figures")
    (core.data / "private.txt").write_text("figures that are private")
    (tmp_path / "link").symlink_to(core.data)
    assert bench.read_file(path=f"{tmp_path}/report.txt").failed
    assert [request.value for request in access_requests.list_waiting(bench.actor)] == [f"{tmp_path}/report.txt"]
    bench.allow("file", tmp_path)
    assert bench.grep(pattern="figures", path=str(tmp_path)).text == f"{tmp_path}/report.txt:1:figures"
    assert bench.list_dir(path=str(tmp_path)).text == "report.txt"
    assert bench.move_file(**{"from": f"{tmp_path}/report.txt", "to": f"{tmp_path}/old/report.txt"}).files == []
    for path in (core.data / "private.txt", tmp_path / "link/private.txt"):
        assert "can never be used" in bench.read_file(path=str(path)).text
    assert bench.read_file(path=f"{tmp_path}/old/report.txt").text == "figures"
    bench.public = True
    assert bench.read_file(path=f"{tmp_path}/old/report.txt").failed


def test_a_full_workspace_refuses_more_until_files_are_deleted(bench):
    bench.configure(max_workspace_mb=1)
    assert not bench.write_file(path="a.txt", content="x" * 700_000).failed
    assert "limit of 1 MB" in bench.copy_file(**{"from": "a.txt", "to": "b.txt"}).text
    assert [entry.name for entry in files.list_folder(bench.scope)] == ["a.txt"]
    bench.delete_file(path="a.txt")
    assert not bench.write_file(path="b.txt", content="x" * 700_000).failed


def test_searches_are_capped_and_an_endless_pattern_is_stopped(bench, monkeypatch):
    bench.write_file(path="many.txt", content="hit\n" * 300 + "a" * 60 + "!")
    bench.write_file(path="node_modules/skipped.txt", content="hit")
    assert bench.grep(pattern="^hit").text.splitlines()[199:] == [
        "many.txt:200:hit",
        "[There are more than 200. Narrow the search.]",
    ]
    assert bench.glob(pattern="**/*.{txt,csv}").text == "many.txt"
    monkeypatch.setitem(isolation.TIMEOUT_SECONDS, "grep", 1)
    assert "was stopped" in bench.grep(pattern="(a+)+$", path="many.txt").text


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.text("ab漢 ", max_size=25), min_size=1, max_size=12), st.none() | st.integers(1, 4))
def test_following_the_pages_gives_every_character_once(lines, limit):
    text, read, offset, column = "\n".join(lines) + "\n", "", 1, 1
    while offset:
        body, _bracket, footer = paging.page(text, offset, limit, column, size=10).partition("\n[")
        assert len(body) <= 10
        further = dict(re.findall(r"(\w+)=(\d+)", footer))
        offset, column = int(further.get("offset", 0)), int(further.get("column", 1))
        read += body + ("\n" if column == 1 else "")
    assert read == text


@pytest.mark.parametrize(
    ("path", "expected"),
    [("a.b[1].c", "two"), ("$.a.b[0]", '{"c": 1.5}'), ('["x.y"]', "null"), ("a.z", "There is nothing at a.z")],
)
def test_json_extract_follows_a_path(bench, path, expected):
    result = bench.json_extract(json='{"a": {"b": [{"c": 1.5}, {"c": "two"}]}, "x.y": null}', path=path)
    assert result.text.startswith(expected) and not result.failed


def test_a_page_of_countless_short_lines_takes_little_memory():
    text = "ab\n" * 1_000_000
    tracemalloc.start()
    page = paging.page(text, 999_999, None, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert page == "ab\nab" and peak < 3 * len(text)
