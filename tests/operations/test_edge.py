import re

import pytest

from harness import seed
from harness.api import assert_error, data
from harness.waiting import until
from webapp.infra.db import database, options
from webapp.infra.db.columns import new_id

pytestmark = pytest.mark.sqlite_only

FORWARDED = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "203.0.113.7"}
CREDENTIALS = {"email": seed.EMAIL, "password": seed.PASSWORD}


def key_header(project_id):
    return {"Authorization": f"Bearer {seed.add_key(project_id)}"}


def test_forwarded_headers_are_ignored_unless_a_proxy_is_configured(client, project_id):
    assert "Secure" not in client.post("/auth/login", json=CREDENTIALS, headers=FORWARDED).headers["Set-Cookie"]


@pytest.mark.settings(trusted_proxies=1, max_requests_per_minute=3, max_streams=1)
class TestWithTightLimits:
    def test_each_address_that_the_proxy_names_has_its_own_rate(self, client):
        def ask(addresses):
            return client.get("/api/v1/health", headers={"X-Forwarded-For": addresses})

        assert [ask(f"10.0.0.{made_up}, 192.0.2.1").status_code for made_up in range(3)] == [200] * 3
        assert "Too many requests" in assert_error(ask("192.0.2.1"), 429)
        assert ask("192.0.2.2").status_code == 200

    def test_a_stream_past_the_limit_is_refused_until_another_closes(self, client, project_id):
        exchange = client.post("/openapi/auth/project-key", json={"key": seed.add_key(project_id)})
        query = {"channel": "work-group", "workspace_id": new_id(), "token": data(exchange)["token"]}

        def subscribe():
            return client.get(f"/openapi/projects/{project_id}/channels/stream", query_string=query, headers=FORWARDED)

        with subscribe() as first:
            assert first.status_code == 200
            second = subscribe()
            assert (second.status_code, second.mimetype) == (429, "text/event-stream")
            assert "too many live connections" in second.text
        with subscribe() as third:
            assert third.status_code == 200


def test_a_body_past_the_limit_is_refused(client, project_id):
    big = {"name": "big", "description": "x" * 3_000_000}
    assert_error(client.post("/api/v1/agents", json=big, headers=key_header(project_id)), 413)


def test_a_full_disk_gives_a_clear_error_and_damages_nothing(client, project_id):
    def pragma(words):
        with database.transaction() as opened:
            return opened.connection.exec_driver_sql(f"PRAGMA {words}").scalar()

    def create():
        files = {"name": "wordy", "description": "x" * 500}
        return client.post("/api/v1/agents", json=files, headers=headers)

    headers = key_header(project_id)
    pragma("max_page_count = 1")  # SQLite now answers as it does on a full disk
    with pytest.raises(Exception, match="full"):
        options.put("ballast", "x" * 100_000)
    answer = client.put(
        f"/api/v1/agents/{data(create())['name']}",
        json={"agentMarkdown": "---\nname: wordy\n---\n" + "words " * 10_000},
        headers=headers,
    )
    assert "disk is full" in assert_error(answer, 503)
    pragma("max_page_count = 1000000")
    options.put("ballast", "x" * 100_000)
    assert pragma("integrity_check") == "ok"


def test_a_stream_is_let_go_as_soon_as_its_reader_leaves(hall, project):
    def open_streams():
        return float(re.search(r"^crewhall_open_streams\S* (\S+)", project.v1.get("/metrics").text, re.M)[1])

    with project.stream("work-group", new_id()) as stream:
        stream.read_until("connected")
        held = open_streams()
    assert held >= 1
    until(lambda: open_streams() < held, 12)  # the next heartbeat would take 15 s to notice
