import json
import logging

import gevent
import pytest
from gevent.hub import Hub

from webapp.infra.db.columns import new_id
from webapp.infra.errors import Invalid
from webapp.infra.process import config, logs


@pytest.fixture
def json_logs(monkeypatch, tmp_path):
    monkeypatch.setattr(logging.root, "handlers", [])
    config.use(config.Settings(data=tmp_path, log_format="json"))
    return logs.setup


def test_a_log_line_is_json_with_the_task_and_without_credentials(json_logs, capsys):
    json_logs()
    token = logs.task_id.set("task-1")
    secrets = f"proj_{new_id()}_SECRET Bearer SECRET sk-SECRET /stream?a=1&token=SECRET postgresql://me:SECRET@host"
    try:
        raise ValueError(secrets)
    except ValueError:
        logging.getLogger("jobs.test").exception("Two\nlines \ud800 %s", secrets)
    logs.task_id.reset(token)
    (line,) = capsys.readouterr().err.splitlines()
    entry = json.loads(line)
    assert (entry["level"], entry["task_id"]) == ("error", "task-1")
    assert "ValueError" in entry["error"] and "@host" in entry["message"] and "SECRET" not in line


@pytest.mark.parametrize(
    ("name", "value"),
    [("WORKERS", "many"), ("DATABASE_URL", "mysql://h/d"), ("REDIS_URL", "localhost"), ("PUBLIC_URL", "example.com")],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"CREWHALL_{name}", value)
    with pytest.raises(Invalid, match=f"^CREWHALL_{name}: "):
        config.from_environment()


def test_what_a_greenlet_raises_is_one_line_of_the_log(json_logs, capsys, monkeypatch):
    monkeypatch.setattr(Hub, "print_exception", Hub.print_exception)
    json_logs()
    logs.include_greenlets()
    gevent.spawn(int, "Bearer SECRET").join()
    line = capsys.readouterr().err
    assert "ValueError" in json.loads(line)["error"] and "SECRET" not in line
