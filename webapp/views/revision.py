"""Tells an open page whether anything that it may show has changed. `static/js/app/live.js` asks."""

import contextlib
import hashlib

from flask import request

from webapp.core.accounts import audit_log, members, users
from webapp.core.inbox import inbox
from webapp.infra.errors import NotFound
from webapp.views import navigation
from webapp.views.common.blueprints import page_blueprint
from webapp.web.guards import require_user, signed_in

bp = page_blueprint("revision")


@bp.get("/revision")
@signed_in
def current() -> str:
    return revision_of(request.args.get("project"))


@bp.app_template_global()
def revision_of(project_id: str | None) -> str:
    """A digest of the reader's rights, their Inbox, the sidebar's links, and the newest audited change."""
    user = require_user()
    actor = users.actor_of(user)
    with contextlib.suppress(NotFound):  # the reader has just lost the project, and the digest changes with that
        actor = members.actor_for(user, project_id) if project_id else actor
    links = navigation.workspace_links(actor) + navigation.chat_links(actor) if actor.project_id else []
    names = [(link.url, link.label, link.icon) for link in links]
    facts = (sorted(actor.rights), inbox.revision(actor), audit_log.newest_id(actor.project_id), names)
    return hashlib.blake2b(repr(facts).encode(), digest_size=8).hexdigest()
