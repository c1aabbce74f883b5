"""What the pages of one build share."""

from typing import Any

from flask import g, render_template

from webapp.core.accounts import installation, projects
from webapp.core.builds import milestones, templates
from webapp.web.build_visits import visit
from webapp.web.policy import PolicyBlueprint, page_policy


def build_blueprint(name: str) -> PolicyBlueprint:
    """Pages under /projects/<slug>, for whoever may watch that build. Views find `g.viewer`, and get no `slug`."""
    blueprint = PolicyBlueprint(name, page_policy(lambda: authenticate_viewer(g.slug)), "/projects/<slug>")
    blueprint.url_value_preprocessor(_take_slug)
    blueprint.url_defaults(_fill_slug)
    return blueprint


def authenticate_viewer(slug: str) -> None:
    g.viewer = visit(slug)
    if g.viewer.actor:  # its people get the project's sidebar
        g.actor, g.project = g.viewer.actor, projects.get(g.viewer.build.project_id)


def render_page(name: str, **values: Any) -> str:
    listing, user = g.viewer.listing, g.viewer.user
    return render_template(
        f"builds/{name}.html",
        template=templates.get(listing.build.template),
        following=user and milestones.is_subscribed(user, listing.build.project_id),
        share_url=installation.public_url() + listing.path,
        is_loopback=installation.is_loopback(),
        **values,
    )


def _take_slug(_endpoint: str | None, values: dict[str, Any] | None) -> None:
    g.slug = (values or {}).pop("slug")


def _fill_slug(_endpoint: str, values: dict[str, Any]) -> None:
    if "viewer" in g:
        values.setdefault("slug", g.viewer.build.slug)
