"""Finds the agents in a bundle, and gathers into each the shared skills and files that it refers to."""

import bisect
import posixpath
from dataclasses import dataclass, field

from webapp.core.agents import parse, paths, skills
from webapp.core.agents.section import Section
from webapp.core.authoring.bundles import Bundle
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _
from webapp.infra.text.names import slugify

MAX_AGENTS = 1_000
_SHARED = ("skills", "knowledge")


@dataclass(slots=True)
class FoundAgent:
    name: str
    files: dict[str, bytes]
    notes: list[str] = field(default_factory=list)


class Finder:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.files, self.links = sorted(bundle.sizes), sorted(bundle.links)
        self._notes: list[str] = []
        self._roots: set[str] = set()
        self._used_paths: set[str] = set()

    def mains(self) -> list[str]:
        """Return the path of each AGENT.md. If there is none, each standalone Markdown file counts as an agent."""
        inside = _paths_under(self.files, self.bundle.only)
        by_folder = {posixpath.dirname(path): path for path in inside if _is_main(path)}
        outermost = [
            path for folder, path in by_folder.items() if not any(above in by_folder for above in _ancestors(folder))
        ]
        found = [path for path in outermost if path.split("/")[-3:-2] != ["archive"]]
        if len(found) < len(outermost):
            self._notes.append(_("The agents in the folder “archive” were left out. Import one by itself to keep it."))
        found = found or [path for path in inside if self._is_loose_agent(path)]
        if not found:
            raise Invalid(_("No agent was found. Choose a folder or a zip that holds a file named AGENT.md."))
        if len(found) > MAX_AGENTS:
            raise Invalid(_("An import can hold %(limit)s agents at most.", limit=MAX_AGENTS))
        self._roots = {_root_of(posixpath.dirname(path)) for path in found}
        return found

    def agent(self, main: str) -> FoundAgent:
        folder = posixpath.dirname(main)
        if self.bundle.sizes[main] > parse.MAX_MAIN_BYTES:
            raise parse.too_long_error()
        settings = Section(parse.parse_document(content := self.bundle.read(main)).settings())
        label = (posixpath.basename(folder) or self.bundle.name) if _is_main(main) else posixpath.basename(main)[:-3]
        found = FoundAgent(
            settings.text("name") or (label if paths.is_valid_name(label) else slugify(label, "agent")), {}
        )
        paths.check_name(found.name)
        sources = self._own_sources(folder, found.notes) if _is_main(main) else {}
        root = _root_of(folder)
        for skill in settings.names("skills"):
            if not any(path.startswith(f"skills/{skill}/") for path in sources):
                sources |= self._map_tree(posixpath.join(root, "skills", skill), f"skills/{skill}")
        for path in settings.names("bootstrap"):
            if (shared := posixpath.join(root, path)) in self.bundle.sizes:
                sources.setdefault(path, shared)
        sources = {paths.clean(path): source for path, source in sources.items() if source != main}
        paths.check_size([self.bundle.sizes[source] for path, source in sources.items() if path != paths.MEMORY])
        found.files = {path: self.bundle.read(source) for path, source in sources.items()} | {paths.MAIN: content}
        self._used_paths.update(sources.values())
        return found

    def left_out(self) -> list[str]:
        """Return notes about the files that no agent read so far has used."""
        notes = list(self._notes)
        unused = [path for path in _paths_under(self.files, self.bundle.only) if path not in self._used_paths]
        for root in sorted(self._roots):
            for path in (each.removeprefix(f"{root}/") for each in _paths_under(unused, root)):
                if path == "mcp_servers.yaml":
                    notes.append(_("mcp_servers.yaml was left out. An administrator can add its servers under MCP."))
                elif path == "memory/MEMORY.md":
                    notes.append(_("memory/MEMORY.md belongs to no agent, so it was left out."))
                elif match := skills.MANIFEST.fullmatch(path):
                    notes.append(
                        _(
                            "No agent links to the shared skill “%(name)s”, so it was left out. A browser may drop "
                            "a folder's links: if one should, import a zip of the folder.",
                            name=match[1],
                        )
                    )
        return notes

    def _own_sources(self, folder: str, notes: list[str]) -> dict[str, str]:
        """Map each of an agent's paths to its source in the bundle, resolving links."""
        sources = self._map_tree(folder, "")
        allowed = [folder, *(posixpath.join(_root_of(folder), shared) for shared in _SHARED)]
        for link in _paths_under(self.links, folder):
            path, target = link.removeprefix(f"{folder}/"), self.bundle.links[link]
            linked = self._map_tree(target, path) | ({path: target} if target in self.bundle.sizes else {})
            if linked and any(_paths_under([target], place) for place in allowed):
                sources |= linked
            else:
                notes.append(
                    _("The link %(path)s was left out: it does not lead to a shared skill in this import.", path=path)
                )
            paths.check_size([0] * (len(sources) - 1))  # checks only the file count, which links can multiply
        return sources

    def _map_tree(self, folder: str, new_folder: str) -> dict[str, str]:
        inside = _paths_under(self.files, folder)
        return {posixpath.join(new_folder, path.removeprefix(f"{folder}/")): path for path in inside}

    def _is_loose_agent(self, path: str) -> bool:
        if not path.lower().endswith(".md") or self.bundle.sizes[path] > parse.MAX_MAIN_BYTES:
            return False
        if len(self.files) == 1:
            return True
        return not path.lower().endswith("skill.md") and b"---" in self.bundle.read(path)[:10]


def _is_main(path: str) -> bool:
    return posixpath.basename(path).lower() == paths.MAIN.lower()


def _ancestors(folder: str) -> list[str]:
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:count]) for count in range(len(parts))]


def _root_of(folder: str) -> str:
    """Return the folder that holds shared files: the parent of `agents`, or else the agent's own parent."""
    above = posixpath.dirname(folder)
    return posixpath.dirname(above) if posixpath.basename(above) == "agents" else above


def _paths_under(ordered: list[str], folder: str) -> list[str]:
    """Return the paths of a sorted list that are inside the folder."""
    if not folder:
        return ordered
    start = bisect.bisect_left(ordered, f"{folder}/")
    end = bisect.bisect_left(ordered, f"{folder}0")  # "0" follows "/"
    return ordered[start:end]
