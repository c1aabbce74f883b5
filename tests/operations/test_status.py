import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import select, update

from harness import seed
from harness.api import assert_error, data
from webapp.core.accounts.access import Actor
from webapp.core.admin import retention, workers
from webapp.core.chats import channels, events, leases, tasks
from webapp.core.chats.tasks import Source, Status, Task
from webapp.core.workspaces import intake
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import new_id


@pytest.fixture
def place(project_id):
    return channels.group(project_id, new_id())


def ask(place, content="Hello"):
    return intake.accept(Actor.system(place.project_id), place, content, source=Source.API)


def test_it_is_alive_at_once_and_ready_only_with_a_worker(client):
    assert data(client.get("/api/v1/health")) == {"status": "ok"}
    assert "Missing: workers" in assert_error(client.get("/api/v1/ready"), 503)
    workers.heartbeat("one", "here", 1, 0)
    assert data(client.get("/api/v1/ready")) == {"status": "ready"}


def test_metrics_need_a_key_that_may_read_the_system_and_count_the_tasks(client, place):
    def scrape(*rights):
        return client.get("/api/v1/metrics", headers={"X-API-Key": seed.add_key(place.project_id, rights)})

    tasks.transition(ask(place), Status.FAILED, "No luck")
    leases.claim(place.id, ask(place).id)
    ask(place), ask(place)
    assert_error(client.get("/api/v1/metrics"), 401)
    assert_error(scrape("tasks:read"), 403)
    families = text_string_to_metric_families(scrape("system:read").text)
    values = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert (values["crewhall_tasks", "running"], values["crewhall_tasks", "waiting"]) == (1, 2)
    assert (values["crewhall_recent_tasks", "failed"], values["crewhall_up", "workers"]) == (1, 0)
    assert values["crewhall_longest_wait_seconds",] > 0


def test_the_status_page_shows_workers_and_queues(admin_client, place):
    ask(place)
    assert "No worker is running" in admin_client.get("/admin/status").text
    workers.heartbeat("one", "<attic>", 1, 0)
    figures = admin_client.get("/admin/status").text
    assert "No worker" not in figures and "&lt;attic&gt;" in figures and ">Main<" in figures


@pytest.mark.sqlite_only
def test_retention_is_set_on_the_status_page(admin_client):
    assert admin_client.post("/admin/status", data={"days": "0"}).status_code == 422
    admin_client.post("/admin/status", data={"days": "30"})
    assert retention.days() == 30
    admin_client.post("/admin/status", data={"days": ""})
    assert retention.days() is None


def test_retention_deletes_only_tasks_that_ended_long_ago(place, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    old = [tasks.transition(ask(place, "old"), Status.FAILED, "No luck") for _ in range(3)]
    ended_lately, waiting = tasks.transition(ask(place), Status.COMPLETED, "Done"), ask(place)
    store.execute(update(Task).values(created_at=Task.created_at - 40 * clock.DAY))
    store.execute(update(Task).filter_by(content="old").values(completed_at=clock.now() - 31 * clock.DAY))
    retention.purge()
    assert len(store.scalars(select(Task.id))) == 5
    retention.set_days(Actor.system(""), 30)
    retention.purge()
    assert set(store.scalars(select(Task.id))) == {ended_lately.id, waiting.id}
    assert events.count_messages(place.id) == 2
    assert not any(events.all_of_task(task.id) for task in old) and events.all_of_task(ended_lately.id)
