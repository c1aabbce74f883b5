import pytest
from sqlalchemy import select

from webapp.core.accounts import keys, members, sign_ins
from webapp.core.accounts.audit import AuditEntry
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.errors import Forbidden, Invalid, NotFound, Unauthorized


@pytest.fixture
def owner(person, acting):
    return acting(person("owner"))


def test_a_key_acts_in_its_project_and_is_stored_only_as_a_hash(owner):
    key, secret = keys.create(owner, "Reports", ["tasks:read"])
    actor = keys.authenticate(secret)
    assert secret.startswith(f"proj_{owner.project_id}_")
    assert (actor.project_id, actor.key_id, actor.rights) == (owner.project_id, key.id, {"tasks:read"})
    stored = [store.rows(select(model.__table__)) for model in (keys.Key, AuditEntry)]
    assert secret[-20:] not in repr([[list(row) for row in rows] for rows in stored])


def test_a_wrong_key_is_refused_whatever_it_holds(owner):
    _key, secret = keys.create(owner, "Reports", ["tasks:read"])
    for wrong in ("", secret[:-1], secret + "x", "\x00", "\ud800", "ключ"):
        with pytest.raises(Unauthorized):
            keys.authenticate(wrong)


def test_rotating_keeps_the_key_and_ends_its_old_secret_tokens_and_streams(owner):
    key, old = keys.create(owner, "Reports", ["tasks:read"])
    before = keys.authenticate(old)
    after = keys.authenticate(keys.rotate(owner, key.id)[1])
    assert after.key_id == before.key_id
    assert sign_ins.still_allowed(after) and not sign_ins.still_allowed(before)
    with pytest.raises(Unauthorized):
        keys.authenticate(old)


def test_narrowing_or_revoking_a_key_ends_its_streams(owner):
    key, secret = keys.create(owner, "Reports", ["tasks:read", "tasks:write"])
    wide = keys.authenticate(secret)
    keys.change(owner, key.id, "Reports", ["tasks:write"])
    narrow = keys.authenticate(secret)
    assert not sign_ins.still_allowed(wide) and sign_ins.still_allowed(narrow)
    keys.revoke(owner, key.id)
    assert not sign_ins.still_allowed(narrow) and not keys.page(owner, 1).rows


def test_only_an_administrator_can_come_to_hold_a_system_key(owner, admin, acting):
    system_key, _secret = keys.create(acting(admin), "Operations", ["system:write"])
    own_key, _secret = keys.create(owner, "Reports", ["tasks:read"])
    for attempt in (
        lambda: keys.create(owner, "Mine", ["system:read"]),
        lambda: keys.change(owner, own_key.id, "Mine", ["system:write"]),
        lambda: keys.rotate(owner, system_key.id),
    ):
        with pytest.raises(Forbidden):
            attempt()


@pytest.mark.sqlite_only
@pytest.mark.parametrize("permissions", [[], ["tasks:reed"], ["project:manage"]])
def test_a_key_needs_known_permissions(owner, permissions):
    with pytest.raises(Invalid) as refusal:
        keys.create(owner, "Reports", permissions)
    assert refusal.value.field == "permissions"


def test_the_owner_of_another_project_cannot_touch_a_key(owner, person):
    key, _secret = keys.create(owner, "Reports", ["tasks:read"])
    outsider = person(None)
    elsewhere = members.actor_for(outsider, members.create_project(outsider, "Other").id)
    for operation in (keys.get, keys.rotate, keys.revoke):
        with pytest.raises(NotFound):
            operation(elsewhere, key.id)


def test_last_use_is_written_once_a_minute(owner, monkeypatch):
    key, secret = keys.create(owner, "Reports", ["tasks:read"])
    start, noted = clock.now(), []
    for seconds in (0, 59, 61):
        monkeypatch.setattr(clock, "now", lambda seconds=seconds: start + seconds * clock.SECOND)
        keys.authenticate(secret)
        noted.append((keys.get(owner, key.id).last_used_at - start) // clock.SECOND)
    assert noted == [0, 0, 61]
