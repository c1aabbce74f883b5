import json

import pytest

from harness.seed import EMAIL
from webapp.core.accounts import keys, members, passwords, users
from webapp.core.accounts.access import KEY_RIGHTS


def test_setup_makes_an_administrator_a_project_and_a_full_key_once(crewhall):
    printed = json.loads(crewhall(f"setup --email {EMAIL} --json").stdout)
    actor = keys.authenticate(printed["key"])
    assert (actor.project_id, actor.rights) == (printed["project_id"], KEY_RIGHTS)
    again = crewhall("setup --email other@example.com")
    assert again.exit_code == 1 and "already set up" in again.stderr


def test_a_user_a_project_and_a_key_are_added(crewhall, admin):
    crewhall("users add Second@example.com")
    project_id = crewhall("projects add Sales --owner second@example.com").stdout.strip()
    secret = crewhall(f"keys add {project_id.upper()} --permissions 'tasks:read, tasks:write'").stdout.strip()
    user = users.get_by_email("second@example.com")
    assert not user.is_admin and members.actor_for(user, project_id).role == "owner"
    assert keys.authenticate(secret).rights == {"tasks:read", "tasks:write"}


@pytest.mark.sqlite_only
def test_the_first_user_is_an_administrator(crewhall):
    crewhall(f"users add {EMAIL}")
    assert users.get_by_email(EMAIL).is_admin


@pytest.mark.sqlite_only
def test_a_reset_asks_for_the_password_and_signs_the_user_out(crewhall, admin_client):
    assert crewhall(f"users reset-password {EMAIL}", None, input="a new passphrase\n" * 2).exit_code == 0
    assert passwords.matches(users.get_by_email(EMAIL).password_hash, "a new passphrase")
    assert admin_client.get("/account").status_code == 303


@pytest.mark.sqlite_only
def test_each_mistake_gets_one_line_that_names_it(crewhall, project_id):
    for line, cause in {
        f"users add {EMAIL}": "already an account",
        "users add nonsense": "e-mail address",
        f"users disable {EMAIL}": "needs an administrator",
        "projects add Sales --owner nobody@example.com": "nobody@example.com",
        "keys add nonsense --permissions tasks:read": "does not exist",
        f"keys add {project_id} --permissions tasks:reed": "tasks:reed is not a permission",
    }.items():
        result = crewhall(line)
        assert result.exit_code == 1 and cause in result.stderr and result.stderr.count("\n") == 1
