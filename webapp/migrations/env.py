"""Alembic's entry point. Crewhall hands it a connection; `alembic revision --autogenerate` does not."""

from alembic import context
from sqlalchemy import Connection

from webapp import runtime
from webapp.infra.db import database, upgrade
from webapp.infra.db.columns import Base


def migrate(connection: Connection) -> None:
    context.configure(connection, target_metadata=Base.metadata, **upgrade.ALEMBIC_OPTIONS)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    migrate(given)
else:
    runtime.start()
    with database.engine().connect() as opened:
        migrate(opened)
