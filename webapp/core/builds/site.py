"""The website among a build's files, and how it is served from below a prefix."""

import functools
import mimetypes
import posixpath
import re
from dataclasses import dataclass

from webapp.core.builds import history
from webapp.core.files import suffix_of

INDEX = "index.html"
OUTPUT_FOLDERS = ("out", "dist", "build", "_site")

_TYPES = mimetypes.MimeTypes()  # Python's own table: the machine's may call a script plain text
_MORE_TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".woff2": "font/woff2", ".webp": "image/webp"}
_LINK = r"""\b(?:href|src|srcset|action|poster)=["']?"""
_DOCUMENT_START = re.compile(r"\A\ufeff?(?:\s|<!--.*?-->)*+(?:<!doctype[^>]*>)?", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True, eq=False)
class Site:
    project_id: str
    folder: str
    files: history.Tree  # by path within the folder

    def find(self, path: str) -> str | None:
        """The file that an address means, as static hosts read it."""
        path = path.strip("/")
        return next((name for name in (path, f"{path}.html", posixpath.join(path, INDEX)) if name in self.files), None)

    def lacks_slash(self, path: str) -> bool:
        """A folder's page needs a closing slash in its address, or its relative links would miss."""
        return bool(path) and not path.endswith("/") and self.find(path) == f"{path.lstrip('/')}/{INDEX}"

    def read(self, path: str) -> bytes:
        return history.read(self.project_id, self.files, path)

    def below(self, prefix: str, path: str, text: str) -> str:
        """A file's text with its root-relative addresses moved below the prefix, which ends in a slash."""
        text = self._addresses.sub(lambda _slash: prefix, text)
        if type_of(path) == "text/html":
            # Links to what is missing move too, so that they lead to the preview's own "not found".
            other_links = rf"({_LINK})(?!{re.escape(prefix)})/(?!/)"
            text = re.sub(other_links, lambda found: found[1] + prefix, text, flags=re.IGNORECASE)
        return text

    @functools.cached_property
    def _addresses(self) -> re.Pattern[str]:
        """The slash that opens a quoted address, a url() or a srcset entry, if the site has what follows it."""
        tops = {"".join(path.partition("/")[:2]) for path in self.files}
        names = "|".join(re.escape(top) + ("" if top.endswith("/") else r"(?![\w./-])") for top in sorted(tops))
        return re.compile(rf"""/(?:(?<=["'`]/)|(?<=url\(/)|(?<=[wx], /)|(?<=[wx],/))(?={names})""")


@functools.lru_cache(maxsize=32)
def find(project_id: str, sha: str | None) -> Site | None:
    """A framework's output if there is any, or else the topmost folder with an index.html."""
    tree = history.tree_of(project_id, sha)
    folders = [posixpath.dirname(path) for path in tree if posixpath.basename(path) == INDEX]
    if not folders:
        return None
    folder = min(folders, key=lambda name: (not _is_output(name, tree), name.count("/") + bool(name), name))
    start = posixpath.join(folder, "")
    return Site(
        project_id, folder, {p.removeprefix(start): stored for p, stored in tree.items() if p.startswith(start)}
    )


def type_of(path: str) -> str:
    suffix = suffix_of(path)
    return _MORE_TYPES.get(suffix) or _TYPES.types_map[True].get(suffix, "application/octet-stream")


def is_text(path: str) -> bool:
    kind = type_of(path)
    return kind.startswith("text/") or kind.endswith(("json", "xml"))


def with_script(page: str, script: str) -> str:
    """The page with a script that runs before its own. The doctype stays first, or the layout would change."""
    return _DOCUMENT_START.sub(lambda start: f"{start[0]}<script>{script}</script>", page, count=1)


def _is_output(folder: str, tree: history.Tree) -> bool:
    """A plain site may have a page called /build/, so an output folder beside an index.html needs a package.json."""
    above, name = posixpath.split(folder)
    is_page = posixpath.join(above, INDEX) in tree and posixpath.join(above, "package.json") not in tree
    return name in OUTPUT_FOLDERS and not is_page
