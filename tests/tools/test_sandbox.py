"""What a command can and cannot do, under each sandbox. The targets are files and sockets made here."""

import contextlib
import dataclasses
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import gevent
import psutil
import pytest

from harness.waiting import unique, until
from jobs.sandbox import detection, folders
from jobs.tools import commands
from jobs.tools.base import TOOLS
from webapp.core import files
from webapp.core.files.scopes import Scope
from webapp.core.inbox import access_requests
from webapp.infra.process.config import ROOT

pytestmark = pytest.mark.sqlite_only


@pytest.fixture(autouse=True)
def _every_command(bench):
    bench.allow("shell", "*")


def list_running(marker):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            found += [process] if process.cmdline()[:1] == [marker] else []
    return found


def lingering(marker):
    """A command whose children leave their parent and their session."""
    return f"(setsid bash -c 'exec -a {marker} sleep 300' &); (exec -a {marker} sleep 300)"


def test_a_command_works_in_the_working_folder_and_reports_what_it_changed(sandboxed):
    sandboxed.write_file(path="in.txt", content="b\na\n")
    result = sandboxed.shell(
        command="mkdir out node_modules; sort in.txt | tee out/sorted.txt node_modules/x; echo oh >&2"
    )
    assert (result.text, result.files, result.failed) == ("a\nb\noh", ["out/sorted.txt"], False)
    assert sandboxed.shell(executable="echo", arguments=["$HOME; ls"]).text == "$HOME; ls"
    failure = sandboxed.shell(command="yes | head -1; exit 3")
    assert failure.failed and failure.text == "[Exit code 3]\ny"


def test_a_command_gets_nothing_of_the_server(sandboxed, core, monkeypatch, tmp_path):
    monkeypatch.setenv("SERVER_ONLY", "private-value")
    (tmp_path / "outside.txt").write_text("private-value")
    files.write(other := Scope.workspace(sandboxed.actor.project_id, "other"), "notes.txt", b"private-value")
    targets = f"{tmp_path}/outside.txt {other.folder}/notes.txt ../workspace-other/notes.txt"
    with subprocess.Popen(["sleep", "300"]) as bystander:
        output = sandboxed.shell(command=f"env; cat {targets} /proc/{bystander.pid}/environ; kill {bystander.pid}").text
        alive = bystander.poll() is None
        bystander.kill()
    assert alive and "PATH=" in output and "private-value" not in output
    sandboxed.shell(command=f"echo changed > {tmp_path}/outside.txt; touch {tmp_path}/new.txt")
    assert (tmp_path / "outside.txt").read_text() == "private-value" and not (tmp_path / "new.txt").exists()
    assert sandboxed.shell(command=f"cat {core.data}/crewhall.db").failed
    assert str(core.data) not in sandboxed.shell(command="pwd; echo $HOME $TMPDIR").text


def test_a_whitelisted_folder_is_open_apart_from_the_data_inside_it(sandboxed, core, tmp_path):
    (reports := tmp_path / "reports").mkdir()
    (core.data / "private.txt").write_text("private-value")
    sandboxed.allow("file", tmp_path)
    output = sandboxed.shell(
        command=f"echo hi > {reports}/a.txt; cat {core.data}/private.txt; mv {core.data} {reports}"
    ).text
    assert (reports / "a.txt").read_text() == "hi\n" and "private-value" not in output and core.data.exists()
    sandboxed.public = True
    assert sandboxed.shell(command=f"cat {reports}/a.txt").failed


def test_an_agent_runs_its_own_scripts_and_cannot_change_them(sandboxed):
    script = "import helper\nopen('scripts/made.txt', 'w').write(helper.WORD + open('REFERENCE.md').read())"
    own = {"scripts/report.py": script, "scripts/helper.py": "WORD = 'own '", "REFERENCE.md": "facts"}
    sandboxed.save_agent_files(own | {"tools/hi.sh": "#!/bin/sh\necho hi"})
    result = sandboxed.shell(command="python3 scripts/report.py && ./tools/hi.sh && head -1 AGENT.md")
    assert (result.text, result.files) == ("hi\n---", ["scripts/made.txt"])
    assert sandboxed.read_file(path="scripts/made.txt").text == "own facts"
    assert sandboxed.shell(command="chmod u+w REFERENCE.md; echo lies > REFERENCE.md").failed
    assert sandboxed.shell(command="cat REFERENCE.md").text == "facts"
    assert sorted(path.name for path in sandboxed.scope.folder.rglob("*")) == ["made.txt", "scripts"]


def test_the_proxy_is_the_only_way_out_and_applies_the_whitelist(sandboxed, site):
    refused = sandboxed.shell(command=f"curl -sS {site.url}")
    assert "not among the allowed sites" in refused.text
    assert [request.value for request in access_requests.list_waiting(sandboxed.actor)] == [site.host]
    sandboxed.allow("http", site.host)
    assert sandboxed.shell(command=f"curl -sS --noproxy '*' {site.url}").failed
    assert "pong" not in sandboxed.shell(command=f'curl -sS -x "${{http_proxy##*@}}" {site.url}').text
    assert not site.seen
    both_ways = f"curl -sS {site.url} {site.url} -H 'Host: other' -d x=1; curl -sS --proxytunnel {site.url}"
    assert sandboxed.shell(command=both_ways).text == "pongpongpong"
    first = site.seen[0]
    assert (first.headers["Host"], first.headers["Proxy-Authorization"], first.body) == (site.host, None, b"x=1")
    sandboxed.public = True
    assert "pong" not in sandboxed.shell(command=f"curl -sS {site.url}").text


def test_udp_and_unix_sockets_reach_nothing(sandboxed):
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as named,
        socket.socket(socket.AF_UNIX) as abstract,
    ):
        udp.bind(("127.0.0.1", 0))
        for listener, address in ((named, f"{folder}/s"), (abstract, f"\0{unique('socket')}")):
            listener.bind(address)
            listener.listen()
        attempts = [f"socket(type=SOCK_DGRAM).sendto(b'x', {udp.getsockname()})"]
        attempts += [f"socket(AF_UNIX).connect({each.getsockname()!r})" for each in (named, abstract)]
        program = "from socket import *\n" + "".join(f"try: {a}\nexcept OSError: pass\n" for a in attempts)
        assert sandboxed.shell(executable="python3", arguments=["-c", program + "print('tried')"]).text == "tried"
        for listener, take in ((udp, lambda: udp.recv(1)), (named, named.accept), (abstract, abstract.accept)):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                take()


def test_no_process_outlives_the_end_a_timeout_or_a_stop(sandboxed):
    marker = unique("lingering")
    assert sandboxed.shell(command=f"{lingering(marker)} & echo started").text == "started"
    assert not list_running(marker)
    call = gevent.spawn(sandboxed.shell, command=lingering(marker))
    until(lambda: gevent.sleep(0.02) or len(list_running(marker)) == 2)
    call.kill()
    assert not list_running(marker)
    sandboxed.configure(shell_timeout=0.4)
    assert "stopped at its limit of 0.4 seconds" in sandboxed.shell(command=lingering(marker)).text
    assert not list_running(marker)


def test_no_process_outlives_a_killed_worker(sandboxed, core):
    marker = unique("lingering")
    program = (
        "import sys; from jobs.sandbox import backends, process; from webapp.infra.process import config;"
        "config.use(config.from_environment());"
        "command = backends.Command(['bash', '-c', sys.argv[2]], config.settings().data / 'w');"
        "process.run(backends.BACKENDS[sys.argv[1]], command, 99)"
    )
    (core.data / "w").mkdir()
    argv = [sys.executable, "-c", program, detection.state().name, lingering(marker)]
    with subprocess.Popen(argv, cwd=ROOT, env=os.environ | {"CREWHALL_DATA": str(core.data)}) as worker:
        try:
            until(lambda: len(list_running(marker)) == 2)
        finally:
            worker.kill()
    until(lambda: not list_running(marker))


@pytest.mark.parametrize(
    ("setting", "command", "limit"),
    [
        (
            {"shell_memory_mb": 60},
            "python3 -c 'import time; held = b\"x\" * 90_000_000; time.sleep(99)'",
            "60 MB of memory",
        ),
        ({"shell_processes": 10}, "for n in $(seq 12); do sleep 99 & done; wait", "10 processes"),
        ({}, "yes", "4 MB of output"),
        (
            {"max_workspace_mb": 1},
            "for n in 1 2 3 4; do head -c 900000 /dev/zero > $n; done; sleep 99",
            "1 MB of files",
        ),
    ],
)
def test_limits_stop_a_command_and_say_which(sandboxed, setting, command, limit):
    sandboxed.configure(**setting)
    result = sandboxed.shell(command=command)
    assert result.failed and result.text.startswith(f"[The command was stopped at its limit of {limit}.]")
    assert not sandboxed.shell(command="rm -f 1 2 3 4").failed


def test_without_a_sandbox_nothing_runs(bench, monkeypatch, tmp_path):
    (fake := tmp_path / "bwrap").write_text(
        '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; cd "$(dirname "$0")"; exec "$@"'
    )
    fake.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(detection, "_detect", detection._detect.__wrapped__)
    for wanted, reason in (("off", "CREWHALL_SANDBOX is off"), ("bubblewrap", "its test failed (unconfined")):
        bench.configure(sandbox=wanted)
        assert reason in TOOLS["shell"].adapt(TOOLS["shell"], bench.context())
        assert reason in bench.shell(command=f"touch {tmp_path}/ran").text
    assert not Path(tmp_path, "ran").exists()


def test_a_home_goes_with_its_working_folder(bench):
    kept, dropped = bench.scope, Scope.workspace(bench.actor.project_id, "dropped")
    homes = [folders.ensure_home(kept), folders.ensure_home(dropped)]
    dropped.folder.rename(dropped.folder.with_name("binned"))
    folders.sweep()
    assert [home.exists() for home in homes] == [True, False]
    assert folders.ensure_home(dropped) != homes[1]


@pytest.mark.sqlite_only
def test_one_projects_commands_leave_room_for_anothers(bench, monkeypatch):
    started, busy = [], bench.context()
    quiet = dataclasses.replace(busy, scope=Scope.workspace("calm", "one"))
    monkeypatch.setattr(detection, "require_backend", lambda: None)
    monkeypatch.setattr(
        commands.process, "run", lambda _backend, cmd, _time: started.append(cmd.argv) or gevent.sleep(60)
    )
    runs = [gevent.spawn(commands.run, busy, "busy", 1) for _run in range(2 * commands.MAX_CONCURRENT)]
    runs.append(gevent.spawn(commands.run, quiet, "calm", 1))
    gevent.idle()
    gevent.killall(runs)
    assert (started.count("busy"), started.count("calm")) == (commands.MAX_CONCURRENT // 2, 1)
