"""The first format."""

from alembic import op

from webapp.core.columns import Base

revision = "0001"
down_revision = None


def upgrade() -> None:
    Base.metadata.create_all(op.get_bind())
