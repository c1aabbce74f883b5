"""Claiming slugs. The builds API calls a claimed slug a token."""

import re
import secrets
from collections.abc import Sequence
from typing import Any

from sqlalchemy import func, select, update

from webapp.core.accounts.users import User
from webapp.core.builds.tables import Build, Token
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.errors import Conflict, Forbidden, Invalid
from webapp.infra.text import names
from webapp.infra.text.i18n import _

MAX_TOKENS = 1000
_SLUG = re.compile(r"[a-z0-9](?:[a-z0-9-]{0,62}[a-z0-9])?")


def normalize(slug: str) -> str:
    return slug.strip().lower()


def claim(user: User, slug: str) -> str:
    """Claiming one's own slug again is harmless."""
    if not _SLUG.fullmatch(slug := normalize(slug)):
        raise Invalid(_("Use up to 64 Latin letters, digits and hyphens, such as my-site."), field="slug")
    with store.transaction():
        if not _try_claim(user, slug) and not _is_claimed_by(user, slug):
            raise Conflict(_("Someone else has this slug. Choose another."), field="slug", code="slug_taken")
    return slug


def claim_for(user: User, title: str) -> str:
    """A new slug that reads like the title."""
    slug = stem = names.slugify(title, "build", 48)
    while not _try_claim(user, slug):
        slug = f"{stem}-{secrets.token_hex(2)}"
    return slug


def require_claimed(user: User, slug: str) -> None:
    """Call it in the transaction that makes the slug's build."""
    if not store.execute(update(Token).where(Token.slug == slug, Token.user_id == user.id).values(freed=False)):
        raise Forbidden(_("You have not claimed this slug. Claim it with POST /tokens first."), code="token_no_match")


def list_for(user: User) -> Sequence[Any]:
    """Each of the user's tokens, with the id of its project if it has one."""
    held = select(Token, Build.project_id).outerjoin(Build, Build.slug == Token.slug).where(Token.user_id == user.id)
    return store.rows(held.order_by(Token.created_at))


def _is_claimed_by(user: User, slug: str) -> bool:
    return store.first(select(Token.user_id).where(Token.slug == slug)) == user.id


def _try_claim(user: User, slug: str) -> bool:
    if store.scalars(select(func.count()).where(Token.user_id == user.id, ~Token.freed))[0] >= MAX_TOKENS:
        raise Invalid(_("One person can hold %(count)s slugs at most. Delete a build first.", count=MAX_TOKENS))
    values = {"user_id": user.id, "freed": False, "created_at": clock.now()}
    new = store.upsert(Token).values(slug=slug, **values)
    return bool(store.execute(new.on_conflict_do_update(index_elements=["slug"], set_=values, where=Token.freed)))


def release(project_id: str) -> None:
    """Lets anyone claim the slug of a project that is being deleted."""
    its_slug = select(Build.slug).where(Build.project_id == project_id)
    store.execute(update(Token).where(Token.slug.in_(its_slug)).values(freed=True))
