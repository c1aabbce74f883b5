"""The tools that only a build's runs have."""

from typing import Annotated

from pydantic import Field

from jobs.builds import bundler, camera, devtools
from jobs.engine.tool_calls import RESULTS_FOLDER
from jobs.net.guard import Rules
from jobs.tools.base import Context, Result, Tool, tool
from webapp.core import files
from webapp.core.builds import catalog, screenshots, site
from webapp.core.builds.tables import SOURCE
from webapp.core.tools.tool_list import Group
from webapp.infra.errors import NotFound, Unavailable
from webapp.infra.text.i18n import _

LAST_PICTURE = f"{RESULTS_FOLDER}/screenshot.png"


def _in_a_build(own: Tool, context: Context) -> Tool | str:
    return own if context.task.source == SOURCE else f"{own.name} works only in a run that the build's page started."


def _with_a_browser(own: Tool, context: Context) -> Tool | str:
    try:
        devtools.program()
    except Unavailable as problem:
        return problem.message
    return _in_a_build(own, context)


def photograph(context: Context, page: str = "", size: tuple[int, int] = camera.DESKTOP) -> camera.Picture:
    """A picture of a page of the newest commit."""
    found = site.of(context.project_id, catalog.get_by_project(context.project_id).build.head)
    if not found:
        raise NotFound("There is no index.html yet. Write one, or call build_site.")
    page = page.lstrip("/").removeprefix(f"{found.folder}/")
    if not found.find(page):
        pages = ", ".join(sorted(path for path in found.files if path.endswith(".html"))[:30])
        raise NotFound(f"The site has no page {page}. Its pages: {pages}.")
    return camera.take(found, page, Rules.for_agent(context.project_id, public=context.public), size)


@tool(label=_("Look at a page of the site"), group=Group.BUILD, adapt=_with_a_browser)
def screenshot(
    context: Context,
    page: Annotated[str, Field(description="Such as /about/. Leave it out for the home page.", max_length=200)] = "",
    phone: Annotated[bool, Field(description="Use a phone's width instead of a desktop's.")] = False,
) -> Result:
    """Open a page of the site in a browser and take its picture. Reports its text, script errors and missing files."""
    picture = photograph(context, page, camera.PHONE if phone else camera.DESKTOP)
    files.write(context.scope, LAST_PICTURE, picture.png)
    caption = (page.strip("/") or site.INDEX) + (f", {camera.PHONE[0]} px" if phone else "")
    faults = "\n".join(f"- {fault}" for fault in picture.faults) or "None."
    shown = {"picture_id": screenshots.store_file(context.project_id, picture.png), "caption": caption}
    return Result(
        f"Problems:\n{faults}\n\nTitle and text:\n{picture.text}", extra={"image": LAST_PICTURE, "screenshot": shown}
    )


@tool(label=_("Build the site"), group=Group.BUILD, adapt=_in_a_build)
def build_site(context: Context) -> Result:
    """Install the packages of package.json and run its build script. The static output becomes the preview."""
    return bundler.build(context)
