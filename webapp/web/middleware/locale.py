"""The reader's language and time zone: their own choice, or else their browser's."""

from urllib.parse import unquote

from flask import Flask, has_request_context, request, session
from flask_babel import Babel
from flask_login import current_user

from webapp.infra.text import catalogues, locales

_BY_PREFIX = {code.partition("_")[0]: code for code in locales.LANGUAGES}


def init_app(app: Flask) -> None:
    folder = str(catalogues.compiled_folder())
    Babel(app, default_translation_directories=folder, locale_selector=language, timezone_selector=zone)


def language() -> str:
    if not has_request_context():
        return "en"
    asked = (_BY_PREFIX.get(tag.lower().partition("-")[0]) for tag, weight in request.accept_languages if weight)
    return _chosen("language") or next(filter(None, asked), "en")


def zone() -> str:
    """The name of the reader's zone, such as Asia/Tokyo. A script on each page keeps the browser's in a cookie."""
    if not has_request_context():
        return "UTC"
    name = _chosen("zone") or unquote(request.cookies.get("zone", ""))
    return name if name in locales.zones() else "UTC"


def _chosen(preference: str) -> str | None:
    """Looking at the cookie first spares a call with a key the search for a user."""
    return getattr(current_user, preference, None) if session else None
