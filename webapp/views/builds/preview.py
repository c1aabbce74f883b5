"""Serves a build's site in a sandboxed origin, where it has no cookies and can load nothing but its own files.

Requests from there carry no cookie either. So the address holds a pass: a fixed word for a public build, and
for a private one a signature that lasts as long as its viewer's sign-in and membership.
"""

import functools
from typing import Any

from flask import Response, redirect, render_template, request, url_for
from itsdangerous import BadSignature, Signer

from webapp.core.accounts import installation, sign_ins
from webapp.core.accounts.users import User
from webapp.core.builds import catalog, commits, site
from webapp.core.builds.privacy import Scrubber
from webapp.core.builds.tables import Build
from webapp.infra import crypto
from webapp.infra.errors import NotFound, Problem
from webapp.infra.text.i18n import _, translate
from webapp.views.common.blueprints import page_blueprint
from webapp.web.build_visits import visit
from webapp.web.guards import public

bp = page_blueprint("build_preview", "/projects/<slug>/preview")

PUBLIC_PASS = "site"
_SANDBOX = "sandbox allow-scripts allow-forms allow-modals; form-action 'none'; frame-ancestors 'self'"


@bp.get("")
@public
def enter(slug: str) -> Any:
    viewer = visit(slug)
    sign_in = None if viewer.listing.is_public else viewer.member().sign_in
    key = _signer(viewer.build).sign(sign_in).decode() if sign_in else PUBLIC_PASS
    return redirect(url_for(".serve", slug=viewer.build.slug, key=key, path=""))


@bp.get("/<key>/", defaults={"path": ""})
@bp.get("/<key>/<path:path>")
@public
def serve(slug: str, key: str, path: str) -> Any:
    try:
        viewer = catalog.visit(slug, _user_of_pass(slug, key))
        response = _file_response(viewer, url_for(".serve", slug=slug, key=key, path=""), path)
    except Problem as problem:  # an ordinary error page refuses to be framed
        response = Response(translate(problem.message), problem.status, mimetype="text/plain")
        response.headers["Content-Security-Policy"] = f"{_SANDBOX}; default-src 'none'"
    response.headers.update({"Cache-Control": "private, no-cache", "Referrer-Policy": "no-referrer"})
    return response


@bp.after_request
def _allow_sandboxed_origin(response: Response) -> Response:
    """To a page without an origin, even its own scripts, fonts and data are those of another site."""
    if request.endpoint == "build_preview.serve":
        response.headers.update({"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"})
    return response


def _file_response(viewer: catalog.Viewer, prefix: str, path: str) -> Any:
    build = viewer.build
    found = site.find(build.project_id, build.head)
    if found and found.lacks_slash(path):
        return redirect(url_for(".serve", **{**(request.view_args or {}), "path": f"{path}/"}))
    if not found or not (name := found.find(path) or found.find("404.html")):
        raise NotFound(_("The site has no such page."))
    status = 200 if found.find(path) else 404
    content = _rewritten(found, name, prefix, commits.scrubber(build)) if site.is_text(name) else found.read(name)
    response = Response(content, status, mimetype=site.type_of(name))
    allowed = f"{request.scheme}://{request.host}{prefix} {installation.public_url()}{prefix}"
    policy = f"{_SANDBOX}; default-src 'unsafe-inline' 'unsafe-eval' data: blob: {allowed}"
    response.headers["Content-Security-Policy"] = policy
    response.add_etag()
    return response.make_conditional(request) if status == 200 else response


@functools.lru_cache(maxsize=32)
def _rewritten(found: site.Site, name: str, prefix: str, scrubber: Scrubber) -> bytes:
    text = found.below(prefix, name, scrubber.content(found.read(name)).decode(errors="surrogateescape"))
    if site.type_of(name) == "text/html":
        text = site.with_script(text, render_template("builds/_preview.js", prefix=prefix))
    return text.encode(errors="surrogateescape")


def _signer(build: Build) -> Signer:
    """Not salted with the slug, which another build may take later."""
    return Signer(crypto.key_for("preview"), salt=build.project_id)


def _user_of_pass(slug: str, key: str) -> User | None:
    try:
        return sign_ins.find_user(_signer(catalog.get(slug).build).unsign(key).decode())
    except BadSignature:
        return None
