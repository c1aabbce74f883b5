"""Projects, the unit of access."""

from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.columns import Base, Now, Uuid


class Project(Base):
    __tablename__ = "projects"

    id: Mapped[Uuid]
    name: Mapped[str]
    plan_mode: Mapped[bool] = mapped_column(default=False)
    is_public: Mapped[bool] = mapped_column(default=False)  # a build that strangers may watch
    created_at: Mapped[Now]
