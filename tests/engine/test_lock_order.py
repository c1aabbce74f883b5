"""On PostgreSQL, two transactions that want the same two rows must ask for them in the same order."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from harness.waiting import until
from webapp.core.accounts import members
from webapp.core.accounts.access import Actor
from webapp.core.admin import project_deletion
from webapp.core.builds import catalog, runs
from webapp.core.chats import channels
from webapp.core.workspaces import workspaces
from webapp.infra.db import database, store
from webapp.infra.db.columns import new_id

BLOCKED = text("SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))")


@pytest.fixture
def between(core):
    """Takes one lock, lets an action run into it, and takes another. A deadlock fails one side or the other."""
    if database.is_sqlite():
        pytest.skip("SQLite has one lock")

    def interleave(first, action, second):
        with ThreadPoolExecutor(1) as pool, store.transaction():
            first()
            acting = pool.submit(action)
            until(lambda: store.rows(BLOCKED))
            second()
        return acting.result()

    return interleave


def test_a_build_starts_while_a_message_arrives_in_its_chat(between, admin):
    build = catalog.create(admin, "Bakery", "A site", "content-machine", public=False).build
    actor = members.actor_for(admin, build.project_id)
    task = between(
        lambda: workspaces.record_task(actor, build.workspace_id, revive=True),
        lambda: runs.start(actor, build),
        lambda: channels.lock(build.channel.id),
    )
    assert catalog.get("bakery").build.run_id == task.id


def test_a_project_is_deleted_while_its_leases_are_renewed(between, project_id, send):
    low, high = sorted(channels.group(project_id, new_id()) for _workspace in range(2))
    send(to=low), send(to=high)
    project_deletion.delete_project(Actor.system(project_id))
    between(
        lambda: channels.lock(low.id),
        project_deletion.erase_deleted,
        lambda: channels.lock(high.id),
    )
    assert channels.find(low.id) is None
