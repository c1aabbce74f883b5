"""The base of every table, with column types that behave alike on SQLite and PostgreSQL."""

import re
import uuid
from typing import Annotated, Any, ClassVar

import orjson
from sqlalchemy import BigInteger, Dialect, ForeignKey, Integer, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, mapped_column

from webapp.infra import clock

UUID_PATTERN = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Text without the NULs and lone surrogates that a database refuses."""
    return text if text.isascii() and "\x00" not in text else _UNSTORABLE.sub("\ufffd", text)


def new_id() -> str:
    return str(uuid.uuid4())


class SafeText(TypeDecorator[str]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else storable(value)


class Json(TypeDecorator[Any]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else orjson.dumps(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else orjson.loads(value)


JsonObject = dict[str, Any]
Uuid = Annotated[str, mapped_column(primary_key=True, default=new_id)]
Serial = Annotated[int, mapped_column(primary_key=True, autoincrement=True)]
Now = Annotated[int, mapped_column(default=clock.now)]
InProject = Annotated[str, mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))]
OfUser = Annotated[int, mapped_column(ForeignKey("users.id", ondelete="CASCADE"))]


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: SafeText,
        int: BigInteger().with_variant(Integer, "sqlite"),
        JsonObject: Json,
        list[str]: Json,
        list[JsonObject]: Json,
    }
