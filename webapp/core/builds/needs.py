"""What a build's template needs before it can do its best, and allowing that in one step."""

from typing import NamedTuple

from webapp.core import providers
from webapp.core.accounts import projects
from webapp.core.accounts.access import Actor, Right
from webapp.core.builds import templates
from webapp.core.builds.tables import Build
from webapp.core.tools import tool_list, web_search, whitelist
from webapp.core.tools.whitelist import Category
from webapp.infra import hosts
from webapp.infra.db import store
from webapp.infra.redis import job_queue
from webapp.infra.text.i18n import _


class Need(NamedTuple):
    label: str
    detail: str
    met: bool
    entries: tuple[tuple[Category, str], ...] = ()  # what the whitelist lacks for it
    page: str | None = None  # the endpoint where an administrator sets it up, if entries cannot


def list_for(build: Build) -> list[Need]:
    makers = {"shell": _shell, "packages": _packages, "search": _search, "web": _web}
    found = (_model(), *(makers[name](build) for name in templates.get(build.template).needs))
    return [need for need in found if need]


def allow(actor: Actor, build: Build) -> None:
    actor.require(Right.WRITE_SYSTEM)
    wanted = [entry for need in list_for(build) for entry in need.entries]
    with store.transaction():
        for category, value in wanted:
            whitelist.add(actor, category, value)


def _model() -> Need | None:
    if not providers.demo_is_default():
        return None
    return Need(_("A real model"), _("The demo model cannot build anything."), False, page="providers.index")


def _shell(build: Build) -> Need:
    if not tool_list.sandbox_works():
        return Need(_("Running commands"), _("This server has no working sandbox, so commands are off."), False)
    commands = templates.get(build.template).commands
    allowed = whitelist.entries(build.project_id, Category.SHELL)
    lacking = tuple((Category.SHELL, name) for name in commands if name not in allowed and hosts.ANY not in allowed)
    detail = _("To build and test its work, in a sandbox: %(commands)s.", commands=", ".join(commands))
    return Need(_("Running commands"), detail, not lacking, lacking)


def _packages(build: Build) -> Need | None:
    if not (sites := job_queue.call("package_hosts", seconds=60)):
        return None
    allowed = whitelist.entries(build.project_id, Category.HTTP)
    lacking = tuple((Category.HTTP, site) for site in sites if site not in allowed)
    if (private := [site for site in sites if sites[site]]) and projects.get(build.project_id).is_public:
        detail = _(
            "This server gets packages from a private address (%(sites)s), which a public build cannot reach. "
            "If the work needs packages, keep the build private until it is done.",
            sites=", ".join(private),
        )
        reachable = tuple(entry for entry in lacking if entry[1] not in private)
        return Need(_("Installing packages"), detail, False, reachable)
    detail = _("To fetch frameworks and libraries from %(sites)s.", sites=", ".join(sites))
    return Need(_("Installing packages"), detail, not lacking, lacking)


def _search(_build: Build) -> Need:
    return Need(_("Searching the web"), _("To find sources."), bool(web_search.find_service()), page="web_search.index")


def _web(build: Build) -> Need:
    met = hosts.ANY in whitelist.entries(build.project_id, Category.HTTP)
    detail = _("To read and check sources on any public site.")
    return Need(_("Opening web pages"), detail, met, () if met else ((Category.HTTP, hosts.ANY),))
