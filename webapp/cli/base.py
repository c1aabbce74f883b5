"""What the administrative commands share."""

from webapp import runtime
from webapp.infra.db import upgrade


def open_installation() -> None:
    """Connect to the installation's data, creating or migrating it first. `serve` need not be running."""
    runtime.start()
    upgrade.upgrade()
