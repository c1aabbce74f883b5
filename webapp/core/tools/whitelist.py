"""The folders, commands and sites that a project's agents may use."""

import os
import re
import sys
from enum import StrEnum
from pathlib import Path

import platformdirs
from sqlalchemy import ForeignKey, Index, bindparam, delete, or_, select
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts import audit, installation
from webapp.core.accounts.access import Actor, Right
from webapp.infra import hosts
from webapp.infra.db import database, store
from webapp.infra.db.columns import Base, Serial, storable
from webapp.infra.db.query import Query
from webapp.infra.errors import Forbidden, Invalid
from webapp.infra.process.config import ROOT, settings
from webapp.infra.signals import Signal
from webapp.infra.text import texts
from webapp.infra.text.i18n import _

MAX_ENTRIES = 1000
MAX_LENGTH = 1000
_SOURCE_PATHS = ("webapp", "jobs", "templates", "static", "wsgi.py")
DEFAULT_COMMANDS = (  # noqa: SIM905
    "awk basename bash cat chmod cmp comm cp curl cut date diff dirname du echo env file find git grep gunzip gzip "
    "head jq ln ls mkdir mktemp mv node npm npx paste pip pip3 python python3 realpath rm rmdir sed seq sh sha256sum "
    "sleep sort stat tail tar tee timeout touch tr uniq unzip wc wget which xargs zip"
).split()


class Category(StrEnum):
    FILE = "file"
    SHELL = "shell"
    HTTP = "http"


class WhitelistEntry(Base):
    __tablename__ = "whitelist"
    __table_args__ = (Index(None, "project_id", "category"),)

    id: Mapped[Serial]
    project_id: Mapped[str | None] = mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))  # None is shared
    category: Mapped[str]
    value: Mapped[str]
    # a tombstone that removes a default command from this project's list
    removed: Mapped[bool] = mapped_column(default=False)


entry_added = Signal[[WhitelistEntry]]()


class Refused(Forbidden):
    """Access was denied, but a whitelist entry would allow it. An administrator can be asked to add one."""

    def __init__(self, message: str, category: Category, *values: str) -> None:
        super().__init__(message)
        self.category, self.values = category, values


_ROWS = Query(
    lambda: (
        select(WhitelistEntry.value, WhitelistEntry.removed, WhitelistEntry.project_id)
        .where(or_(WhitelistEntry.project_id == bindparam("project_id"), WhitelistEntry.project_id.is_(None)))
        .where(WhitelistEntry.category == bindparam("category"))
        .order_by(WhitelistEntry.id)
    )
)


def parse_category(name: str) -> Category:
    try:
        return Category(name.strip().lower())
    except ValueError:
        raise Invalid(_("The category must be file, shell or http.")) from None


def entries(project_id: str, category: Category) -> dict[str, bool]:
    """The values in force, oldest first, each with whether it is shared with every project."""
    found = dict.fromkeys(DEFAULT_COMMANDS if category == Category.SHELL else (), False)
    for row in _ROWS.all(project_id=project_id, category=category.value):
        if not row.removed:
            found[row.value] = found.get(row.value) or row.project_id is None
        elif not found.get(row.value):
            found.pop(row.value, None)
    return found


def add(actor: Actor, category: Category, value: str, *, shared: bool = False) -> bool:
    """Return whether anything changed. Only a signed-in administrator can share an entry with every project."""
    actor.require(Right.WRITE_SYSTEM)
    if shared and actor.key_id:
        raise Forbidden(_("A key changes only its own project."))
    value = normalize(category, value)
    if category == Category.FILE and is_protected(Path(value)):
        raise Invalid(_("Agents can never use Crewhall's own files, or the system's devices."), field="value")
    with store.transaction():
        present = entries(actor.project_id, category)
        if value in present and (present[value] or not shared):
            return False
        if len(present) >= MAX_ENTRIES:
            raise Invalid(_("A list holds at most %(count)s entries.", count=MAX_ENTRIES), field="value")
        _delete_entry(actor.project_id, category, value)
        entry = WhitelistEntry(project_id=None if shared else actor.project_id, category=category, value=value)
        store.save(entry)
        entry_added.send(entry)
        audit.record(actor, "whitelist.shared" if shared else "whitelist.added", f"{category}: {value}")
    return True


def add_typed(actor: Actor, category: Category, text: str, *, shared: bool = False) -> bool:
    """For what a person typed, which may be a list. Refuses it all if an entry could have no effect."""
    values = [
        normalize(category, each) for each in (texts.split_list(text) if category == Category.HTTP else []) or [text]
    ]
    for value in values:
        if len(values) > 1 and not re.search("[.:*]|localhost", value):  # words of a sentence, not a list of sites
            raise hosts.not_a_site(value)
        if category == Category.FILE and not (value == hosts.ANY or is_protected(path := Path(value)) or path.exists()):
            raise Invalid(_("There is no file or folder named %(path)s.", path=value), field="value")
        if category == Category.HTTP and _is_own_address(*hosts.split(value)):
            raise Invalid(_("%(site)s is Crewhall's own address, which is never allowed.", site=value), field="value")
    with store.transaction():
        return any([add(actor, category, value, shared=shared) for value in values])  # noqa: C419


def _is_own_address(host: str, port: int | None) -> bool:
    return any(
        own_port in ((port,) if port else (80, 443))
        and (host == own_host or (hosts.is_this_machine(host) and hosts.is_this_machine(own_host)))
        for own_host, own_port in installation.own_services()
    )


def remove(actor: Actor, category: Category, value: str) -> bool:
    """Return whether anything changed. A shared entry is removed from every project."""
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        present = entries(actor.project_id, category)
        value = value if value in present else normalize(category, value)
        if value not in present:
            return False
        if present[value]:
            if actor.key_id:
                raise Forbidden(_("A key changes only its own project."))
            _delete_entry(None, category, value)
        _delete_entry(actor.project_id, category, value)
        if category == Category.SHELL and value in DEFAULT_COMMANDS:
            store.save(WhitelistEntry(project_id=actor.project_id, category=category, value=value, removed=True))
        audit.record(actor, "whitelist.removed", f"{category}: {value}")
    return True


def normalize(category: Category, value: str) -> str:
    """The stored form of what someone typed."""
    value = value.strip()
    if not value or len(value) > MAX_LENGTH or storable(value) != value:
        raise Invalid(_("Enter a value of at most %(count)s characters.", count=MAX_LENGTH), field="value")
    if category == Category.HTTP:
        return hosts.parse_pattern(value)
    if category == Category.SHELL:
        if len(value.split()) > 1:
            raise Invalid(_("Enter one command without its arguments, such as python3."), field="value")
        return value
    if value != hosts.ANY and not value.startswith("/"):
        raise Invalid(_("Enter a full path that starts with a slash, such as /srv/reports."), field="value")
    return value if value == hosts.ANY else os.path.realpath(value)


def folders(project_id: str) -> list[Path]:
    """The FILE entries, apart from those inside another one, and those that have since been replaced by a link."""
    listed = {Path("/" if value == hosts.ANY else value) for value in entries(project_id, Category.FILE)}
    outermost = (path for path in listed if listed.isdisjoint(path.parents))
    return sorted(path for path in outermost if os.path.realpath(path) == str(path))


def protected() -> list[Path]:
    """Return the paths that no entry can allow: Crewhall's data and code, and the kernel's own folders."""
    config = settings()
    own = [config.data, config.redis_socket.parent, *(ROOT / part for part in _SOURCE_PATHS)]
    own += map(Path, ["/proc", "/sys", "/dev", "/run", sys.prefix, platformdirs.user_cache_dir("crewhall")])
    if database.is_sqlite():
        own += (Path(f"{database.url_of(config).database}{suffix}") for suffix in ("", "-wal", "-shm"))
    return [path.resolve() for path in own]


def is_protected(path: Path) -> bool:
    return any(map(path.is_relative_to, protected()))


def _delete_entry(project_id: str | None, category: Category, value: str) -> None:
    store.execute(delete(WhitelistEntry).filter_by(project_id=project_id, category=category, value=value))
