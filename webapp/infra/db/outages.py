"""Turns infrastructure failures, such as a full disk or an unreachable database, into user-facing errors."""

import errno

from webapp.infra.errors import Unavailable
from webapp.infra.text.i18n import _

_POSTGRES_DISK_FULL = "53100"
_POSTGRES_UNAVAILABLE = ("08", "57P", "53300")  # a broken connection, a shutdown, or too many connections
_POSTGRES_BUSY = ("40P01", "25P03")  # a deadlock, or a transaction that was left idle


def explain(error: BaseException) -> Unavailable | None:
    """Return the user-facing error for an outage, or None if `error` is not an outage."""
    cause = getattr(error, "orig", error)
    state = getattr(cause, "sqlstate", None) or ""
    sqlite = getattr(cause, "sqlite_errorname", "")
    no_space = getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    if no_space or state == _POSTGRES_DISK_FULL or sqlite in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
        return Unavailable(_("The server's disk is full, so this was not saved. Free some space and try again."))
    if state in _POSTGRES_BUSY or sqlite.startswith("SQLITE_BUSY"):
        return Unavailable(_("The database is busy. Try again in a moment."))
    kind = f"{type(cause).__module__}.{type(cause).__name__}"
    unreachable = kind in ("psycopg.OperationalError", "psycopg.errors.ConnectionTimeout")
    if unreachable or state.startswith(_POSTGRES_UNAVAILABLE) or kind == "sqlalchemy.exc.TimeoutError":
        return Unavailable(_("The database does not answer. Try again in a moment."))
    return None
