import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import sys

import psutil

from harness.api import data, responds_ok
from harness.hall import alive
from harness.model import script
from harness.waiting import unique, until
from webapp.cli.supervisor import children, redis_server
from webapp.cli.supervisor.guard import ProcessGuard
from webapp.core.accounts import keys
from webapp.core.chats import tasks


def only_error_line(done):
    assert done.returncode == 1 and not done.stdout
    (line,) = done.stderr.splitlines()
    return line


def test_a_first_start_prints_the_link_restarts_its_children_and_stops_after_the_step_under_way(new_hall, model):
    hall = new_hall().start()
    link = until(lambda: re.search(r"http://\S+/setup\S+", hall.log()))[0]
    assert hall.http.get(link, follow_redirects=True).status_code == 200
    assert data(hall.http.get("/api/v1/ready")) == {"status": "ready"}
    pids = {process.pid for process in hall.processes()}
    listening = [c for c in psutil.net_connections() if c.pid in pids and c.status == psutil.CONN_LISTEN]
    assert {connection.laddr.port for connection in listening} == {hall.port}
    assert "already runs" in only_error_line(hall.run("serve", "--port", new_hall().port))

    project = hall.set_up().main
    agent = project.agent()
    for process in [process for word in ("jobs", "gunicorn", "redis.sock") for process in hall.processes(word)]:
        with contextlib.suppress(psutil.NoSuchProcess):  # the supervisor ends a web process whose master died
            process.kill()
    until(lambda: responds_ok(f"{hall.url}/api/v1/ready"), 60)

    task = project.send(agent.channel, script({"say": "finished", "wait": 1}, note=(note := unique("note"))))
    until(lambda: model.requests(note))
    processes = hall.processes()
    for client in (hall.http, project.api, project.v1):
        client.close()
    hall.server.send_signal(signal.SIGINT)
    assert hall.server.wait(90) == 0 and not any(map(alive, processes))
    assert hall.inside(summary_of, project.id, task["task_id"]) == "finished"
    assert "Traceback" not in hall.log() and project.key not in hall.log()


def summary_of(project_id, task_id):
    return tasks.reload(task_id).result_summary


def test_killing_the_supervisor_leaves_no_orphan(new_hall):
    hall = new_hall()
    hall.launch()
    until(lambda: len(hall.processes("gunicorn")) == 2 and hall.processes("jobs"), 60)
    processes = hall.processes()
    hall.server.kill()
    until(lambda: not any(map(alive, processes)))


def test_a_taken_port_gets_one_line(new_hall):
    hall = new_hall()
    with socket.create_server(("127.0.0.1", hall.port)):
        assert f"Port {hall.port} is in use" in only_error_line(hall.run("serve", "--port", hall.port))


def test_a_data_folder_that_cannot_be_made_gets_one_line(new_hall, tmp_path):
    (tmp_path / "file").touch()
    assert "Set CREWHALL_DATA" in only_error_line(new_hall(data=tmp_path / "file/data").run("serve"))


def test_a_database_that_is_unreachable_gets_one_line_without_its_password(new_hall, tmp_path):
    hall = new_hall(database_url=f"postgresql://me:hunter2@/crewhall?host={tmp_path}")
    line = only_error_line(hall.run("serve", "--port", hall.port))
    assert "Cannot open the database" in line and "hunter2" not in line


def test_a_worker_says_so_when_there_is_no_redis_to_join(new_hall):
    assert "CREWHALL_REDIS_URL" in only_error_line(new_hall().run("worker"))


def test_a_frozen_redis_is_replaced(tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "r.sock"
    child = children.Redis(guard := ProcessGuard(), dict(os.environ), path)
    child.start()
    child.wait_until_ready()
    frozen = psutil.Process(child.process.pid)
    frozen.suspend()
    child.restart_if_needed(children.FROZEN_SECONDS / 2)
    assert alive(frozen)
    child.restart_if_needed(children.FROZEN_SECONDS / 2)
    until(lambda: redis_server.is_responsive(path))
    assert not alive(frozen)
    guard.close()


def test_a_worker_whose_heartbeat_stops_is_replaced(monkeypatch):
    one_heartbeat = "import time; from webapp.infra.process import heartbeat; heartbeat.send(); time.sleep(600)"
    monkeypatch.setattr(children, "WORKER", [sys.executable, "-c", one_heartbeat])
    child = children.Worker(guard := ProcessGuard(), dict(os.environ))
    child.start()
    first = child.process
    until(lambda: child.restart_if_needed(children.FROZEN_SECONDS) or child.process is not first)
    assert first.returncode == -signal.SIGKILL
    guard.close()


def test_the_supervisor_loads_no_heavy_library():
    listing = "import json, sys; from webapp.cli import serve; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", listing]))
    assert not {"flask", "sqlalchemy", "redis", "gevent"} & set(loaded)


def test_doctor_passes_a_running_installation_and_names_what_is_wrong_with_another(hall, new_hall, tmp_path):
    assert "Workers alive: 1" in hall.command("doctor")
    broken = new_hall(redis_url=f"unix://{tmp_path}/absent.sock", sandbox="off")
    broken.data.mkdir()
    (broken.data / "crewhall.db").write_text("not a database" * 100)
    done = broken.run("doctor")
    assert done.returncode == 1 and "not a database" in done.stdout and "does not answer" in done.stdout


def test_the_backup_command_works_while_serving_and_keeps_an_existing_file(hall, project, new_hall, tmp_path):
    hall.command("backup", tmp_path / "backup")
    assert "--force" in only_error_line(hall.run("backup", tmp_path / "backup"))
    restored = new_hall()
    restored.command("restore", tmp_path / "backup")
    assert restored.inside(project_of, project.key) == project.id


def project_of(key):
    return keys.authenticate(key).project_id
