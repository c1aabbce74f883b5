"""Trying an agent's unsaved draft with the real engine."""

import lxml.html
import pytest
from sqlalchemy import select, update

from harness import seed
from harness.model import call, script
from harness.waiting import unique, until
from webapp.core.accounts import members
from webapp.core.agents import roster
from webapp.core.agents.profile import Profile
from webapp.core.chats import cancellation, erasure, memory, personal, tasks
from webapp.core.chats.events import EventRow
from webapp.core.chats.memory import Memory
from webapp.core.chats.personal import PersonalChat
from webapp.core.personal import deletion, trials
from webapp.core.tools import secrets, tool_list
from webapp.core.workspaces import intake
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.errors import Forbidden, NotFound


def stored(project_id, trial_id):
    """The trial's newest task, the text of its events, and the scopes in which the project has memories."""
    found = tasks.fetch(select(*tasks.COLUMNS).filter_by(channel_id=trial_id).order_by(tasks.Task.created_at))
    logged = store.rows(select(EventRow.__table__).filter_by(channel_id=trial_id))
    return found and found[-1], str(logged), store.scalars(select(Memory.scope).filter_by(project_id=project_id))


@pytest.fixture
def try_out(hall, project):
    client = hall.sign_in(hall.new_user(project))  # a plan left waiting would follow the administrator into other tests
    token = lxml.html.fromstring(client.get(project.url("new-agent")).text).body.get("data-csrf")

    def send(path, content, **fields):
        response = client.post(project.url(f"{path}/trial"), data={"content": content, "csrf_token": token, **fields})
        (trial_id,) = lxml.html.fromstring(response.raise_for_status().text).xpath("//*[@name='trial']/@value")
        until(lambda: hall.inside(stored, project.id, trial_id)[0].status not in ("pending", "running"))
        return hall.inside(stored, project.id, trial_id)

    return send


@pytest.fixture
def editor(admin, project_id):
    return members.actor_for(admin, project_id)


def test_a_trial_uses_the_form_and_keeps_its_memory_to_itself(try_out, hall, project, model):
    agent, rule = project.agent(more="plan_mode: true"), unique("rule")
    before = hall.inside(roster.get_teammate, project.id, agent.id)
    steps = script(call("save_memory", content="Likes soup"), {"echo": True})
    task, _events, remembered = try_out(f"agents/{agent.name}", steps, instructions=rule, tools="save_memory")
    assert "Saved to archival memory" in task.result_summary and model.requests(rule)
    assert remembered == [task.scope] and task.channel.scope.is_trial
    assert hall.inside(roster.get_teammate, project.id, agent.id) == before


def test_a_draft_that_plans_first_waits_for_approval(try_out):
    assert try_out("new-agent", "Tidy up", plan_mode="true", tools="write_file")[0].status == "planning"


def test_a_new_draft_has_no_files_and_no_teammates_and_its_schedule_may_be_half_typed(try_out, hall, model):
    steps = script(
        call("list_dir"), call("shell", command="echo $((6 * 7))"), {"echo": True}, note=(note := unique("n"))
    )
    half_typed = {"schedule_id": "", "new_kept": "true", "new_cron": "soon"}
    task, events, _remembered = try_out("new-agent", steps, tools=["list_dir", "shell"], **half_typed)
    assert task.status == "completed" and "no such version" not in events
    assert "42" in task.result_summary or not hall.inside(tool_list.sandbox_works)
    assert "hand_off" not in model.requests(note)[0]["body"]


def test_no_secret_of_the_draft_is_stored(editor):
    secrets.save(editor, "KEY", "a-distinctive-value-42", "example.com")
    inline = [{"name": "", "type": "feishu", "url": "https://example.com/hook-token", "secret": "signing-key"}]
    draft = Profile("draft", instructions="Use a-distinctive-value-42.", notify_channels=inline)
    logged = stored(editor.project_id, trials.send(editor, "", None, draft, "Hello").id)[1]
    assert "Use ${KEY}." in logged
    assert not any(word in logged for word in ("distinctive", "hook-token", "signing-key"))


def test_a_trial_is_unlisted_and_its_authors_alone(editor, admin_client, client_of):
    trial = trials.send(editor, "", None, Profile("draft"), "Hello")
    assert store.scalars(personal.select_own(editor)) == []
    assert 'id="composer"' not in admin_client.get(f"/p/{editor.project_id}/chat/{trial.id}").text
    other = members.actor_for(seed.add_user("owner@example.com", editor.project_id, "owner"), editor.project_id)
    with pytest.raises(NotFound):
        tasks.get(other, stored(editor.project_id, trial.id)[0].id)
    assert trials.send(other, trial.id, None, Profile("draft"), "Mine now").id != trial.id
    trials.discard(other, trial.id)
    assert trials.send(editor, trial.id, None, Profile("draft"), "Again").id == trial.id


def test_whoever_may_no_longer_edit_agents_cannot_go_on_or_retry(project_id):
    user = seed.add_user("member@example.com", project_id)
    trial = trials.send(members.actor_for(user, project_id), "", None, Profile("draft"), "Hello")
    task = cancellation.cancel(members.actor_for(user, project_id), stored(project_id, trial.id)[0].id)
    seed.set_role(project_id, user.email, "chatter")
    chatter = members.actor_for(user, project_id)
    with pytest.raises(Forbidden):
        trials.send(chatter, trial.id, None, Profile("draft"), "Again")
    with pytest.raises(Forbidden):
        intake.retry(chatter, task.id, tasks.Source.PAGE)


def test_only_trials_are_erased_after_a_day(editor):
    old, recent = (trials.send(editor, "", None, Profile("draft"), "Hello") for _ in range(2))
    intake.accept(editor, chat := personal.new_channel(editor), "Hello", source=tasks.Source.PAGE)
    memory.save(old.scope, "Likes soup")
    old.scope.folder.mkdir(parents=True)
    store.execute(update(PersonalChat).where(PersonalChat.id != recent.id).values(updated_at=clock.now() - clock.DAY))
    trials.close_expired()
    deletion.erase_closed()
    erasure.erase_hidden()
    assert stored(editor.project_id, old.id) == ([], "[]", []) and not old.scope.folder.exists()
    assert personal.get(editor, recent.id) and personal.get(editor, chat.id)
    assert trials.send(editor, old.id, None, Profile("draft"), "From a stale tab").id != old.id
