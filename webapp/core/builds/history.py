"""A build's git repository. It lies beside the working folder, out of the agents' reach.

Objects are written directly, so no hook, filter, attribute or ignore file that an agent wrote has any effect.
Pages, the preview, screenshots and the zip all read commits, and so can show nothing that was left out of them.
"""

import functools
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import quote

from webapp.core import files
from webapp.core.builds import privacy
from webapp.core.files.scopes import Scope
from webapp.infra import archives, clock
from webapp.infra.errors import NotFound, Problem
from webapp.infra.process import threads
from webapp.infra.process.config import settings
from webapp.infra.text.i18n import _

MAX_FILES = 5000
MAX_FILE_MB = 20
MAX_TOTAL_MB = 200
BRANCH = b"refs/heads/main"
SKIPPED_FOLDERS = files.DEPENDENCY_FOLDERS | {
    *("site-packages", "bower_components", ".npm", ".pnpm-store", ".yarn", ".turbo", ".astro", ".nuxt", ".svelte-kit"),
    *(".parcel-cache", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".ssh", ".gnupg", ".aws"),
}
ATTACHMENTS = "uploads/"
PRIVATE_FOLDERS = (ATTACHMENTS, ".results/")  # attachments and long tool results belong to the workspace's chats
_PAGE_SUFFIXES = (".html", ".css", ".js", ".jsx", ".tsx", ".vue", ".svelte", ".astro", ".md")
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg", ".ico")
_PLAIN, _EXECUTABLE = 0o100644, 0o100755
_SECRET_FILE_BYTES = 64 * 1024


class TreeEntry(NamedTuple):
    blob: str
    mode: int


Tree = Mapping[str, TreeEntry]


@dataclass(slots=True)
class Snapshot:
    """The working folder as it would be committed."""

    tree: dict[str, TreeEntry] = field(default_factory=dict)
    secrets: set[str] = field(default_factory=set)  # found in the files that were left out
    too_large: list[str] = field(default_factory=list)
    overflows: bool = False  # there is more than a commit may hold, so the tree is not whole


def folder_of(project_id: str) -> Path:
    return settings().files / project_id / "build"


def take_snapshot(scope: Scope) -> Snapshot:
    """Stores the contents of the working folder. It reads every file, so call it in a thread."""
    from dulwich.objects import Blob

    snapshot = Snapshot()
    with _for_writing(scope.project_id) as repository:
        for path, content, mode in _contents(scope, snapshot):
            repository.object_store.add_object(blob := Blob.from_string(content))
            snapshot.tree[path] = TreeEntry(blob.id.decode(), mode)
    return snapshot


def commit(project_id: str, parent: str | None, tree: Tree, message: str, author: str) -> str:
    from dulwich.index import commit_tree
    from dulwich.objects import Commit

    made: Any = Commit()
    with _for_writing(project_id) as repository:
        entries: Any = [(path.encode(), stored.blob.encode(), stored.mode) for path, stored in tree.items()]
        made.tree = commit_tree(repository.object_store, entries)
        made.parents = [parent.encode()] if parent else []
        made.author = made.committer = f"{author} <{author}@crewhall.invalid>".encode()
        made.author_time = made.commit_time = clock.now() // clock.SECOND
        made.author_timezone = made.commit_timezone = 0
        made.message = message.encode() + b"\n"
        repository.object_store.add_object(made)
        repository.refs[BRANCH] = made.id
    return str(made.id.decode())


@functools.lru_cache(maxsize=32)
def tree_of(project_id: str, sha: str | None) -> Tree:
    """Every file of a commit, by path. Before the first commit there are none."""
    from dulwich.object_store import iter_tree_contents

    if sha is None:
        return {}
    with _open(project_id) as repository:
        entries: Any = iter_tree_contents(repository.object_store, repository[sha.encode()].tree)
        return {entry.path.decode(): TreeEntry(entry.sha.decode(), entry.mode) for entry in entries}


def changed(before: Tree, after: Tree) -> list[str]:
    return sorted(path for path in {*before, *after} if before.get(path) != after.get(path))


def read(project_id: str, tree: Tree, path: str) -> bytes:
    if path not in tree:
        raise NotFound(_("There is no file or folder named %(path)s.", path=path))
    with _open(project_id) as repository:
        return bytes(repository[tree[path].blob.encode()].data)


def archive(project_id: str, tree: Tree, folder: str) -> IO[bytes]:
    """A zip of these files, inside one folder."""
    return archives.zip_files(
        (f"{folder}/{path}", threads.run(read, project_id, tree, path), stored.mode) for path, stored in tree.items()
    )


def check_out(scope: Scope, tree: Tree) -> None:
    for path in tree:
        files.write(scope, path, read(scope.project_id, tree, path))


def _contents(scope: Scope, snapshot: Snapshot) -> Iterator[tuple[str, bytes, int]]:
    total, shown = 0, set[str]()
    found = sorted(files.walk(scope, skip=SKIPPED_FOLDERS), key=lambda entry: entry.path.startswith(ATTACHMENTS))
    pictures = [
        path for path, *_facts in found if path.startswith(ATTACHMENTS) and path.lower().endswith(_PICTURE_SUFFIXES)
    ]
    for entry in found:  # attachments come last, once it is known which pictures the pages show
        if (entry.path.startswith(PRIVATE_FOLDERS) and entry.path not in shown) or not _is_safe_to_unpack(entry.path):
            continue
        if entry.size > MAX_FILE_MB * files.MB:
            snapshot.too_large.append(entry.path)
            continue
        try:
            with files.open_file(scope, entry.path) as file:
                content = file.read(MAX_FILE_MB * files.MB)
        except Problem:  # it went, or became a link, after it was listed
            continue
        text = content.decode(errors="replace")
        is_harmless = privacy.is_template(entry.path) and not privacy.holds_real_value(text)
        if (privacy.is_secret_file(entry.path) and not is_harmless) or privacy.holds_private_key(text):
            snapshot.secrets.update(privacy.secrets_in(content[:_SECRET_FILE_BYTES].decode("utf-8-sig", "replace")))
            continue
        if (total := total + len(content)) > MAX_TOTAL_MB * files.MB or len(snapshot.tree) >= MAX_FILES:
            snapshot.overflows = True
            return
        if entry.path.endswith(_PAGE_SUFFIXES):
            shown.update(path for path in pictures if path.encode() in content or quote(path).encode() in content)
        yield entry.path, content, _EXECUTABLE if entry.executable else _PLAIN


def _is_safe_to_unpack(path: str) -> bool:
    """On someone's own machine, these names could leave the folder or give git hooks to run."""
    return "\\" not in path and not {".git", "git~1"} & {name.lower().rstrip(". ") for name in path.split("/")}


def _open(project_id: str) -> Any:
    from dulwich.repo import Repo

    return Repo(folder_of(project_id) / "git", bare=True)


def _for_writing(project_id: str) -> Any:
    from dulwich.repo import Repo

    folder = folder_of(project_id) / "git"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))  # so that a crash leaves no half of a repository
        Repo.init_bare(draft, default_branch=b"main").close()
        draft.rename(folder)
    for lock in folder.rglob("*.lock"):  # commits are made one at a time, so only a crash can have left it
        lock.unlink(missing_ok=True)
    repository = _open(project_id)
    repository.object_store.fsync_object_files = True
    return repository
