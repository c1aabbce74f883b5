"""Starts one confined command, holds it to its limits, and leaves none of its processes behind.

It runs as a script of its own, outside gevent, with one end of a socket whose other end is the worker's. When that
closes, because the worker stopped the command or died, everything below the launcher is killed.
"""

import contextlib
import ctypes
import json
import os
import resource
import select
import signal
import sys
import time
from typing import Any

CHECK_SECONDS = 0.1
_PR_SET_PDEATHSIG, _PR_CAPBSET_DROP, _PR_SET_CHILD_SUBREAPER = 1, 24, 36


def main(control: int) -> int:
    os.set_inheritable(control, False)
    with os.fdopen(control, "rb", closefd=False) as reader:
        spec = json.loads(reader.readline())
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)  # a process that leaves its parent or its session stays a descendant of this one
    if not (child := os.fork()):
        os.close(control)
        _confine(spec)
    try:
        return _watch(child, control, spec)
    finally:
        _kill_all()


def _confine(spec: dict[str, Any]) -> None:
    try:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        os.nice(5)
        with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:  # noqa: PTH123
            score.write("1000")  # when memory runs out, the kernel kills the command and spares Crewhall
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (spec["disk"], spec["disk"]))
        for ignored in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, which programs do not expect
            signal.signal(ignored, signal.SIG_DFL)
        if "sandlock" not in spec:
            os.execve(spec["argv"][0], spec["argv"], spec["environment"])
        import sandlock

        for capability in range(64):
            _prctl(_PR_CAPBSET_DROP, capability)  # started by root, the command still gets none of root's powers
        sandbox = sandlock.Sandbox(**spec["sandlock"], clean_env=True, env=spec["environment"])
        os._exit(sandbox.run_interactive(spec["argv"]) & 0xFF)
    except Exception as error:
        print(f"The sandbox did not start: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(126)


def _watch(child: int, control: int, spec: dict[str, Any]) -> int:
    # SIGCHLD ends the wait, since the Pythons of conda and uv are built without `os.pidfd_open`.
    wakeup_read, wakeup_write = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(wakeup_write, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    poller, check_at = select.poll(), time.monotonic() + CHECK_SECONDS
    for descriptor in (control, wakeup_read):
        poller.register(descriptor, select.POLLIN)
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        ready = dict(poller.poll(max(check_at - time.monotonic(), 0) * 1000))
        if control in ready:
            return 128 + signal.SIGKILL
        if wakeup_read in ready:
            os.read(wakeup_read, 4096)
        if time.monotonic() >= check_at:
            if exceeded := _exceeded_limit(spec):
                os.write(control, exceeded.encode())
                return 128 + signal.SIGKILL
            check_at = time.monotonic() + CHECK_SECONDS
    code = os.waitstatus_to_exitcode(ended[1])
    return code if code >= 0 else 128 - code


def _exceeded_limit(spec: dict[str, Any]) -> str | None:
    import psutil

    processes, memory = psutil.Process().children(recursive=True), 0
    if len(processes) > spec["processes"]:
        return "processes"
    for process in processes:
        with contextlib.suppress(psutil.Error):
            usage = process.memory_info()
            memory += usage.rss - usage.shared  # shared pages are not counted
    return "memory" if memory > spec["memory"] else None


def _kill_all() -> None:
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            import psutil

            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    process.kill()
            time.sleep(0.002)


def _prctl(option: int, value: int) -> None:
    ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1])))
