"""Chromium, driven by Playwright. A page remembers every error that its console showed."""

import os
import re

from webapp.infra.process import programs

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# A form that comes back for correction is a 422, which Chromium reports like a failure.
_ALWAYS_EXPECTED = "status of 422"


def launch(playwright):
    """Without a Chromium on PATH, this is the one that `playwright install chromium` fetched."""
    path = os.environ.get("CREWHALL_CHROMIUM") or programs.on_path(*_NAMES)
    return playwright.chromium.launch(executable_path=path, args=_QUIET)


class Browsing:
    def __init__(self, browser):
        self.browser, self.contexts, self.errors, self.expected = browser, [], [], [_ALWAYS_EXPECTED]

    def open(self, hall, email=None, *, width=1280, height=800, **options):
        """A page in a browser profile of its own, signed in as `email` if that is given."""
        context = self.browser.new_context(base_url=hall.url, viewport={"width": width, "height": height}, **options)
        self.contexts.append(context)
        context.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        context.on("weberror", lambda failure: self.errors.append(str(failure.error)))
        if email:
            cookie = hall.sign_in(email).cookies["af_session"]
            context.add_cookies([{"name": "af_session", "value": cookie, "url": hall.url}])
        return context.new_page()

    def expect_error(self, pattern):
        """Allow console errors that match this pattern."""
        self.expected.append(pattern)

    def take_errors(self):
        """Return and clear the unexpected console errors."""
        errors, self.errors = self.errors, []
        return [text for text in errors if not any(re.search(pattern, text) for pattern in self.expected)]

    def close(self):
        unexpected = self.take_errors()
        for context in self.contexts:
            context.close()
        assert not unexpected, f"the browser's console showed errors: {unexpected}"
