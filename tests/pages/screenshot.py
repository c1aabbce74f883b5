"""Takes the README's picture from a running installation. Run it through bin/screenshot."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from harness import browser, sample
from harness.hall import Hall
from harness.model import Model
from harness.seed import EMAIL
from webapp.infra.process.config import ROOT

WINDOW = {"width": 1440, "height": 960, "device_scale_factor": 8 / 9, "color_scheme": "light"}


def main():
    with tempfile.TemporaryDirectory() as folder, Model() as model, Hall(Path(folder), model) as hall:
        workspace = sample.group_chat(hall.start().set_up())
        with sync_playwright() as playwright:
            page = browser.Browsing(browser.launch(playwright)).open(hall, EMAIL, **WINDOW)
            page.goto(hall.main.url(f"workspaces/{workspace}"))
            expect(page.get_by_role("button", name="Approve")).to_be_in_viewport()
            page.screenshot(path=ROOT / "docs" / "screenshot.png")


if __name__ == "__main__":
    main()
