"""What every process does first: take its settings, and connect to the database and Redis."""

from flask import Flask

from webapp.core import wiring
from webapp.infra.db import database
from webapp.infra.process import config
from webapp.infra.process.discovery import modules_in
from webapp.infra.redis import bus


def start(settings: config.Settings | None = None) -> Flask:
    """Returns a bare Flask application: the web server adds routes to it, and other processes may drop it."""
    settings = settings or config.from_environment()
    config.prepare_folder(settings.data)
    config.use(settings)
    modules_in("webapp.core")  # tables refer to each other by name
    wiring.connect()
    app = Flask("webapp", root_path=str(config.ROOT))
    database.connect(app, settings)
    bus.connect(settings)
    return app
