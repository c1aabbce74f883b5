"""Brings the database up to this version's format."""

from webapp.core import database
from webapp.core.columns import Base


def upgrade() -> None:
    Base.metadata.create_all(database.engine())
