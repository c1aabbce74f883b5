"""Limits on the rate of requests, and on the size of their bodies."""

import time
from collections import Counter
from typing import Any

from flask import Flask, current_app, request
from flask_login import current_user

from webapp.infra.errors import TooMany
from webapp.infra.process.config import Settings, settings
from webapp.infra.text.i18n import _
from webapp.web.guards import View

DEFAULT_REQUESTS_PER_MINUTE = 6000
MB = 2**20


def init_app(app: Flask) -> None:
    app.config["MAX_CONTENT_LENGTH"] = app.config["MAX_FORM_MEMORY_SIZE"] = settings().max_body_mb * MB


class RateLimiter:
    """Counted in this process's memory: asking Redis would cost more than many requests do."""

    def __init__(self, chosen: Settings) -> None:
        self.limit = chosen.max_requests_per_minute or DEFAULT_REQUESTS_PER_MINUTE
        self.exempts_loopback = chosen.max_requests_per_minute is None
        self.counts: Counter[str] = Counter()
        self.window_ends_at = 0.0

    def check(self) -> None:
        if (now := time.monotonic()) > self.window_ends_at:
            self.counts, self.window_ends_at = Counter(), now + 60
        address = request.remote_addr or ""
        self.counts[address] += 1
        if self.counts[address] > self.limit and not (self.exempts_loopback and address in ("127.0.0.1", "::1")):
            raise TooMany(_("Too many requests from this address. Wait a minute and try again."))


def takes_uploads(view: View) -> View:
    """Marks a view whose body may be as large as an upload."""
    view.takes_uploads = True  # type: ignore[attr-defined]
    return view


def allow_uploads() -> None:
    view: Any = current_app.view_functions.get(request.endpoint or "")
    if getattr(view, "takes_uploads", False) and current_user.is_authenticated:
        request.max_content_length = settings().max_upload_mb * MB
        request.max_form_memory_size = 2 * MB
        request.max_form_parts = 20_000  # an imported folder has a part for each file
