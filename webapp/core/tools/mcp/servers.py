"""The servers of a project, and those shared with every project. Only administrators change them."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import ForeignKey, Index, or_, select, update
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.tools.mcp import pasted
from webapp.core.tools.mcp.connection import Connection
from webapp.infra import clock, crypto
from webapp.infra.db import store
from webapp.infra.db.columns import Base, Json, JsonObject, Now, Uuid
from webapp.infra.errors import Invalid, NotFound
from webapp.infra.redis import job_queue
from webapp.infra.text import i18n, names
from webapp.infra.text.i18n import _

MAX_SERVERS = 50
DEFAULT_SECONDS, MAX_SECONDS = 60, 900


class McpServer(Base):
    __tablename__ = "mcp_servers"
    __table_args__ = (Index(None, "project_id", "name", unique=True), Index(None, "status", "checked_at"))

    id: Mapped[Uuid]
    project_id: Mapped[str | None] = mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))  # None is shared
    added_in: Mapped[str | None]  # the project that it returns to when it is no longer shared
    name: Mapped[str]
    sealed: Mapped[str]  # the connection, encrypted
    seconds: Mapped[int]  # to connect, and for each call
    status: Mapped[str]  # checking, ready, failed or off
    failure: Mapped[object] = mapped_column(Json, nullable=True)  # a packed message
    checked_at: Mapped[Now]
    tools: Mapped[list[JsonObject]]  # each has `name`, `description`, `schema` and `read_only`
    trusted: Mapped[list[str]]  # tools that change things, yet run without asking
    created_at: Mapped[Now]

    @property
    def last_error(self) -> str | None:
        return i18n.unpack(self.failure)


def connection_of(server: Any) -> Connection:
    return Connection(**crypto.unseal(server.sealed))


def visible_in(project_id: Any) -> Any:
    return or_(McpServer.project_id == project_id, McpServer.project_id.is_(None))


def list_all(project_id: str) -> list[McpServer]:
    return store.scalars(select(McpServer).where(visible_in(project_id)).order_by(McpServer.name, McpServer.created_at))


def get(project_id: str, server_id: str) -> McpServer:
    if server := store.first(select(McpServer).where(visible_in(project_id), McpServer.id == server_id)):
        return server
    raise NotFound(_("This server does not exist. It may have been removed."))


def add(
    actor: Actor,
    name: str,
    connection: Connection,
    *,
    shared: bool = False,
    seconds: int = DEFAULT_SECONDS,
    on: bool = True,
) -> McpServer:
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        if len(list_all(actor.project_id)) >= MAX_SERVERS:
            raise Invalid(_("A project can have %(limit)s MCP servers at most.", limit=MAX_SERVERS))
        server = McpServer(
            name=names.validate(name),
            added_in=actor.project_id,
            tools=[],
            trusted=[],
            status="checking" if on else "off",
        )
        return _validate_and_store(actor, server, connection, shared, seconds, "mcp_server.added")


def add_pasted(actor: Actor, text: str, *, shared: bool = False) -> list[McpServer]:
    """Adds every server in the text, or none."""
    actor.require(Right.WRITE_SYSTEM)
    try:
        found = pasted.read(text)
        with store.transaction():
            return [add(actor, each.name, each.connection, shared=shared, on=each.enabled) for each in found]
    except Invalid as problem:
        raise Invalid(problem.message, field="text") from None


def change(actor: Actor, server_id: str, connection: Connection, *, shared: bool, seconds: int) -> McpServer:
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        server = get(actor.project_id, server_id)
        return _validate_and_store(
            actor, server, connection.unmasked(connection_of(server)), shared, seconds, "mcp_server.changed"
        )


def set_enabled(actor: Actor, server_id: str, on: bool) -> None:
    """Turning a server on, even one that is on, connects to it afresh."""
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        server = get(actor.project_id, server_id)
        server.status = "checking" if on else "off"
        _store(actor, server, connection_of(server), "mcp_server.turned_on" if on else "mcp_server.turned_off")


def trust(actor: Actor, server_id: str, tools: list[str]) -> None:
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        server = get(actor.project_id, server_id)
        server.trusted = [tool["name"] for tool in server.tools if tool["name"] in tools]
        store.save(server)
        audit.record(actor, "mcp_server.trusted", f"{server.name}: {', '.join(server.trusted)}")


def remove(actor: Actor, server_id: str) -> None:
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        store.remove(server := get(actor.project_id, server_id))
        audit.record(actor, "mcp_server.removed", server.name)


def report(server: Any, *, tools: list[JsonObject] | None = None, failure: str | None = None) -> None:
    """Store the result of a worker's check, unless the server changed meanwhile. A failure keeps the known tools."""
    values = {"status": "failed" if failure else "ready", "failure": failure and i18n.pack(failure)}
    found = update(McpServer).filter_by(id=server.id, sealed=server.sealed)
    store.execute(found.values(checked_at=clock.now(), **values, **({} if tools is None else {"tools": tools})))


def _validate_and_store(
    actor: Actor, server: McpServer, connection: Connection, shared: bool, seconds: int, action: str
) -> McpServer:
    if not 1 <= seconds <= MAX_SECONDS:
        raise Invalid(_("Enter a number of seconds from 1 to %(limit)s.", limit=MAX_SECONDS), field="seconds")
    others = (other.name.casefold() for other in list_all(actor.project_id) if other.id != server.id)
    changes_scope = not server.id or shared != (server.project_id is None)  # it is new, or newly shared or unshared
    if changes_scope and not shared and server.added_in != actor.project_id:
        message = _(
            "Another project added this server. Stop sharing it there, so that its keys stay with that project."
        )
        raise Invalid(message, field="shared")
    if changes_scope and server.name.casefold() in others:
        raise Invalid(_("There is already a server named “%(name)s”.", name=server.name), field="name")
    connection, changes = connection.checked(), []
    if server.id:
        was_shared = server.project_id is None
        changes = audit.differences((_("Shared"), was_shared, shared), (_("Seconds"), server.seconds, seconds))
        changes += [_("The connection was changed.")] if connection != connection_of(server) else []
    server.project_id, server.seconds = None if shared else actor.project_id, seconds
    server.status = "off" if server.status == "off" else "checking"
    _store(actor, server, connection, action, changes)
    return server


def _store(actor: Actor, server: McpServer, connection: Connection, action: str, changes: Iterable[str] = ()) -> None:
    # The ciphertext changes on every save, which tells each worker to drop its cached connection.
    server.sealed = crypto.seal(connection)
    server.failure, server.checked_at = None, clock.now()
    store.save(server)
    audit.record(actor, action, server.name, changes)
    if server.status != "off":
        job_queue.enqueue("mcp.check", server_id=server.id)
