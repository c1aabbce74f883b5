"""A user's link to their chat with the bot."""

from sqlalchemy.orm import Mapped, mapped_column

from webapp.infra.db.columns import Base, OfUser


class TelegramLink(Base):
    __tablename__ = "telegram_links"

    user_id: Mapped[OfUser] = mapped_column(primary_key=True, autoincrement=False)
    chat_id: Mapped[int | None]
    code: Mapped[str | None] = mapped_column(unique=True)  # the hash of a one-time code that waits to be used
    code_expires_at: Mapped[int | None] = mapped_column(index=True)
