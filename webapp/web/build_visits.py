"""What the builds API and the pages of a build both do with a request."""

from flask import request
from flask_login import current_user

from webapp.core.builds import catalog
from webapp.infra.errors import Forbidden
from webapp.web.guards import require_user


def wants_page() -> bool:
    return request.accept_mimetypes.best_match(("application/json", "text/html")) == "text/html"


def visit(slug: str) -> catalog.Viewer:
    try:
        return catalog.visit(slug, require_user() if current_user.is_authenticated else None)
    except Forbidden:
        if wants_page():
            require_user()  # they may belong to it, so a browser goes to sign in
        raise
