from pathlib import Path
from typing import BinaryIO

from sqlalchemy import select

from webapp.core import files
from webapp.core.accounts import installation
from webapp.core.builds import history
from webapp.core.builds.tables import Screenshot
from webapp.infra.db import paging, store
from webapp.infra.db.columns import new_id
from webapp.infra.errors import NotFound
from webapp.infra.text.i18n import _


def _folder(project_id: str) -> Path:
    return history.folder_of(project_id) / "screenshots"


def store_file(project_id: str, png: bytes) -> str:
    """Stores the file and returns its id. Nobody sees it until it has a row."""
    files.write(_folder(project_id), f"{(picture_id := new_id())}.png", png)
    return picture_id


def open_file(project_id: str, picture_id: str) -> BinaryIO:
    if not store.first(select(Screenshot.id).filter_by(id=picture_id.lower(), project_id=project_id)):
        raise NotFound(_("There is no such screenshot."))
    return files.open_file(_folder(project_id), f"{picture_id.lower()}.png")


def page(project_id: str, number: int) -> paging.Page:
    return paging.page(
        select(Screenshot).filter_by(project_id=project_id).order_by(Screenshot.created_at.desc()), number
    )


def url_of(slug: str, picture_id: str) -> str:
    return f"{installation.public_url()}/projects/{slug}/screenshots/{picture_id}.png"
