import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from harness.waiting import until
from webapp.core.accounts import invitations, keys, members, roles, sign_ins, users
from webapp.core.accounts.access import Actor, Role
from webapp.infra.db import store
from webapp.infra.errors import Conflict, Forbidden
from webapp.infra.redis import bus


def works(secret):
    with contextlib.suppress(keys.Unauthorized):
        return bool(keys.authenticate(secret))
    return False


def test_removing_a_member_ends_their_streams_keys_and_invitations_in_that_project_only(admin, person, acting):
    leaver = person("owner")
    here, elsewhere = acting(leaver), members.actor_for(leaver, members.create_project(leaver, "Own").id)
    secrets = [keys.create(actor, "Key", ["tasks:read"])[1] for actor in (here, elsewhere, acting(admin))]
    invitations.create(here, Role.OWNER)
    with bus.client().pubsub() as news:
        news.subscribe(bus.PREFIX + "access")
        until(news.get_message)
        roles.remove_member(acting(admin), leaver.id)
        assert until(news.get_message)["type"] == "message"
    assert not sign_ins.still_allowed(here) and sign_ins.still_allowed(elsewhere)
    assert [works(secret) for secret in secrets] == [False, True, True]
    assert invitations.list_open(acting(admin)) == []


def test_disabling_a_user_ends_their_sign_ins_and_keys_for_good(admin, person, acting):
    user = person("owner")
    actor = acting(user)
    secret = keys.create(actor, "Key", ["tasks:read"])[1]
    roles.disable(users.actor_of(admin), user.id)
    assert not sign_ins.still_allowed(actor) and not works(secret)
    roles.enable(users.actor_of(admin), user.id)
    assert not sign_ins.still_allowed(actor) and not works(secret)
    assert sign_ins.still_allowed(acting(users.get(user.id)))


def test_a_lower_role_ends_the_keys_that_allow_more(admin, person, acting):
    actor = acting(person("owner"))
    reading, writing = (keys.create(actor, "Key", [right])[1] for right in ("tasks:read", "tasks:write"))
    invitations.create(actor, Role.OWNER)
    roles.change(acting(admin), actor.user_id, Role.VIEWER)
    assert works(reading) and not works(writing)
    assert not sign_ins.still_allowed(actor) and invitations.list_open(acting(admin)) == []


def test_a_former_administrator_keeps_only_what_their_own_roles_allow(admin, person, acting):
    user = person("owner", is_admin=True)
    foreign = members.actor_for(user, members.create_project(admin, "Foreign").id)
    grants = [(acting(user), "tasks:write"), (acting(user), "system:read"), (foreign, "tasks:read")]
    secrets = [keys.create(actor, "Key", [right])[1] for actor, right in grants]
    for actor in (acting(user), foreign):
        invitations.create(actor, Role.OWNER)
    roles.set_admin(users.actor_of(admin), user.id, False)
    assert [works(secret) for secret in secrets] == [True, False, False]
    assert len(invitations.list_open(acting(admin))) == 1 and invitations.list_open(foreign) == []


def test_a_member_may_leave_but_not_remove_another(person, acting):
    first, second = person("member"), person("member")
    with pytest.raises(Forbidden):
        roles.remove_member(acting(first), second.id)
    roles.remove_member(acting(first), first.id)
    assert members.list_projects(first) == [] and len(members.list_projects(second)) == 1


def test_the_last_owner_and_the_last_administrator_stay(admin, person, acting):
    roles.disable(users.actor_of(admin), person("owner", is_admin=True).id)
    for attempt in (
        lambda: roles.change(acting(admin), admin.id, Role.MEMBER),
        lambda: roles.remove_member(acting(admin), admin.id),
        lambda: roles.set_admin(users.actor_of(admin), admin.id, False),
        lambda: roles.disable(users.actor_of(admin), admin.id),
    ):
        with pytest.raises(Conflict):
            attempt()


@pytest.mark.parametrize(
    ("step_down", "left"),
    [
        (roles.remove_member, select(members.Member.user_id)),
        (roles.disable, select(users.User.id).where(users.User.disabled_at.is_(None))),
    ],
    ids=["owners", "administrators"],
)
def test_of_those_who_step_down_at_once_one_stays(admin, project_id, person, step_down, left):
    everyone = [admin, *(person("owner", is_admin=True) for _ in range(3))]
    together = threading.Barrier(len(everyone))

    def attempt(user):
        together.wait()
        with contextlib.suppress(Conflict):
            step_down(Actor.system(project_id), user.id)

    with ThreadPoolExecutor(len(everyone)) as pool:
        list(pool.map(attempt, everyone))
    assert len(store.scalars(left)) == 1
