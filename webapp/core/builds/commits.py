"""The commits that a build has announced, and the secrets that were kept out of them."""

import functools
import sys
from collections.abc import Iterable

from sqlalchemy import select, update

from webapp.core.builds.privacy import Scrubber
from webapp.core.builds.tables import Build, Commit
from webapp.core.files.scopes import Scope
from webapp.infra import crypto
from webapp.infra.db import paging, store
from webapp.infra.errors import NotFound
from webapp.infra.process.config import ROOT, settings
from webapp.infra.text.i18n import _

MAX_SECRETS = 500


def record(commit: Commit) -> None:
    with store.transaction():
        store.save(commit)
        store.execute(update(Build).where(Build.project_id == commit.project_id).values(head=commit.sha))


def get(project_id: str, sha: str) -> Commit:
    if found := store.first(select(Commit).filter_by(project_id=project_id, sha=sha.lower())):
        return found
    raise NotFound(_("This build has no such change."))


def page(project_id: str, number: int) -> paging.Page:
    return paging.page(select(Commit).filter_by(project_id=project_id).order_by(Commit.id.desc()), number)


def remember_secrets(build: Build, secrets: Iterable[str]) -> None:
    """From now on these are masked wherever the build is shown, also after their file has gone."""
    known = _secrets(build.hidden)
    if new := sorted(set(secrets).difference(known), key=len)[: MAX_SECRETS - len(known)]:
        build.hidden = crypto.seal([*known, *new])
        store.save(build)


def scrubber(build: Build) -> Scrubber:
    return _scrubber(build.channel.scope, build.hidden)


@functools.lru_cache(maxsize=32)
def _scrubber(scope: Scope, hidden: str | None) -> Scrubber:
    server = map(str, (settings().data, ROOT, sys.prefix, sys.base_prefix))
    # A folder at the top, such as /data or /app, says nothing about the server and is also a common part of a link.
    paths = {path: "…" for path in server if path.count("/") > 1} | {str(settings().files): "…"}
    return Scrubber(_secrets(hidden), paths | {str(scope.folder): "."})


def _secrets(hidden: str | None) -> list[str]:
    return list(crypto.unseal(hidden)) if hidden else []
