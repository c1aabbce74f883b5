"""What every process does first: take its settings, and connect to the database and Redis."""

from pathlib import Path

from flask import Flask

from webapp.core import bus, config, database
from webapp.core.discovery import modules_in

ROOT = Path(__file__).resolve().parents[2]


def start(settings: config.Settings | None = None) -> Flask:
    """Returns a bare Flask application: the web server adds routes to it, and other processes may drop it."""
    settings = settings or config.from_environment()
    config.prepare_folder(settings.data)
    config.use(settings)
    modules_in("webapp.core")  # tables refer to each other by name
    app = Flask("webapp", root_path=str(ROOT))
    database.connect(app, settings)
    bus.connect(settings)
    return app
