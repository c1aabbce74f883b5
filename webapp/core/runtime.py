"""What every process does first: take its settings, and connect to the database and Redis."""

import os
from pathlib import Path

from flask import Flask

from webapp.core import bus, config, database
from webapp.core.discovery import modules_in
from webapp.core.errors import Unavailable

ROOT = Path(__file__).resolve().parents[2]


def start(settings: config.Settings | None = None) -> Flask:
    """Returns a bare Flask application: the web server adds routes to it, and other processes may drop it."""
    settings = settings or config.from_environment()
    _prepare_folder(settings.data)
    config.use(settings)
    modules_in("webapp.core")  # tables refer to each other by name
    app = Flask("webapp", root_path=str(ROOT))
    database.connect(app, settings)
    bus.connect(settings)
    return app


def _prepare_folder(folder: Path) -> None:
    advice = "Set CREWHALL_DATA to a folder that you can write to."
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Unavailable(f"Cannot create the data folder {folder}: {error.strerror}. {advice}") from None
    if not os.access(folder, os.W_OK | os.X_OK):
        raise Unavailable(f"Cannot write to the data folder {folder}. {advice}")
