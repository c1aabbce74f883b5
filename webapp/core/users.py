"""People who can sign in."""

from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.columns import Base, Now, Serial


class User(Base):
    __tablename__ = "users"

    id: Mapped[Serial]
    email: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    password_hash: Mapped[str]
    is_admin: Mapped[bool] = mapped_column(default=False)
    language: Mapped[str | None]
    zone: Mapped[str | None]
    disabled_at: Mapped[int | None]
    created_at: Mapped[Now]
