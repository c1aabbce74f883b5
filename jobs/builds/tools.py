"""The tools that only a build's runs have."""

from typing import Annotated

from pydantic import Field

from jobs.builds import bundler, capture, devtools
from jobs.net.guard import Rules
from jobs.tools.base import Context, Result, Tool, tool
from webapp.core import files
from webapp.core.builds import catalog, commits, screenshots, site
from webapp.core.files import RESULTS_FOLDER
from webapp.core.tools.tool_list import Group
from webapp.infra.errors import NotFound, Unavailable
from webapp.infra.text.i18n import _

SCREENSHOT_PATH = f"{RESULTS_FOLDER}/screenshot.png"


def _offer_in_build(build_tool: Tool, context: Context) -> Tool | str:
    return build_tool if context.in_build else f"{build_tool.name} works only in a build's runs and its group chat."


def _offer_if_browser_installed(build_tool: Tool, context: Context) -> Tool | str:
    try:
        devtools.chromium_path()
    except Unavailable as problem:
        return problem.message
    return _offer_in_build(build_tool, context)


def take_screenshot(context: Context, page: str = "", size: tuple[int, int] = capture.DESKTOP) -> capture.PageCapture:
    """Take a screenshot of a page of the newest commit."""
    build = catalog.get_by_project(context.project_id).build
    current_site = site.find(context.project_id, build.head)
    if not current_site:
        raise NotFound("There is no index.html yet. Write one, or call build_site.")
    page = page.lstrip("/").removeprefix(f"{current_site.folder}/")
    if not current_site.find(page):
        pages = ", ".join(sorted(path for path in current_site.files if path.endswith(".html"))[:30])
        raise NotFound(f"The site has no page {page}. Its pages: {pages}.")
    rules = Rules.for_agent(context.project_id, public=context.public)
    return capture.capture_page(current_site, commits.scrubber(build), page, rules, size)


@tool(label=_("Look at a page of the site"), group=Group.BUILD, adapt=_offer_if_browser_installed)
def screenshot(
    context: Context,
    page: Annotated[str, Field(description="Such as /about/. Leave it out for the home page.", max_length=200)] = "",
    phone: Annotated[bool, Field(description="Use a phone's width instead of a desktop's.")] = False,
) -> Result:
    """Open a page of the site in a browser and take its picture. Reports its text, script errors and missing files."""
    shot = take_screenshot(context, page, capture.PHONE if phone else capture.DESKTOP)
    files.write(context.scope, SCREENSHOT_PATH, shot.png)
    caption = (page.strip("/") or site.INDEX) + (f", {capture.PHONE[0]} px" if phone else "")
    problems = "\n".join(f"- {problem}" for problem in shot.problems) or "None."
    details = {"picture_id": screenshots.store_file(context.project_id, shot.png), "caption": caption}
    return Result(
        f"Problems:\n{problems}\n\nTitle and text:\n{shot.text}",
        extra={"image": SCREENSHOT_PATH, "screenshot": details},
    )


@tool(label=_("Build the site"), group=Group.BUILD, adapt=_offer_in_build)
def build_site(context: Context) -> Result:
    """Install the packages of package.json and run its build script. The static output becomes the preview."""
    return bundler.build(context)
