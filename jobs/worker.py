"""The worker process: RQ jobs and periodic functions, each in a greenlet, since a run mostly waits for a model."""

import gc
import logging
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from typing import Any

import gevent
import orjson
import redis
from rq import Queue, SimpleWorker
from rq.exceptions import DequeueTimeout
from rq.job import Job
from rq.serializers import JSONSerializer

from jobs import registry
from jobs.engine import runner
from jobs.engine.run import draining
from webapp import runtime
from webapp.core.admin import workers
from webapp.infra.db import upgrade
from webapp.infra.errors import Problem, Unavailable
from webapp.infra.process import logs
from webapp.infra.process.discovery import modules_in
from webapp.infra.redis import bus, job_queue
from webapp.infra.text import i18n
from webapp.infra.text.i18n import _

HEARTBEAT_SECONDS = 5
log = logging.getLogger(__name__)


class GreenletWorker(SimpleWorker):
    """The database is the record of tasks and workers, so RQ's registries, results and heartbeats are left out."""

    def _skip(self, *_arguments: Any, **_options: Any) -> None:
        pass

    bootstrap = teardown = heartbeat = check_for_suspension = run_maintenance_tasks = _install_signal_handlers = _skip

    def dequeue_job_and_maintain_ttl(self, *_timeouts: Any, **_options: Any) -> tuple[Job, Queue] | None:
        (queue,) = self.queues
        while not draining.is_set():
            try:
                job_id = queue.lpop([queue.key], 1, self.connection)[1].decode()
                job = Job(job_id, connection=self.connection, serializer=JSONSerializer)
                if stored := bus.client().hgetall(job.key):
                    bus.send(("DEL", job.key))
                    job.restore(stored)
                    return job, queue
            except DequeueTimeout:
                pass
            except redis.RedisError:
                time.sleep(0.2)
        return None

    def execute_job(self, job: Job, queue: Queue) -> None:
        gevent.spawn(_perform, str(job.func_name), job.args[0], job.kwargs)


def _perform(name: str, reply_key: str | None, arguments: dict[str, Any]) -> None:
    """Only functions in the registry run, whatever Redis holds."""
    try:
        reply = {"result": registry.JOBS[name](**arguments)}
    except Exception as error:
        if not (reply_key and isinstance(error, Problem)):
            log.exception("The job %s failed", name)
        problem = error if isinstance(error, Problem) else Unavailable(_("The worker failed. Its log says why."))
        reply = {"problem": i18n.pack(problem.message), "status": problem.status, "field": problem.field}
    if reply_key:
        with bus.best_effort():
            bus.client().pipeline().rpush(reply_key, orjson.dumps(reply)).expire(reply_key, 60).execute()


def _repeat(seconds: float, function: Callable[[], object]) -> None:
    while not draining.is_set():
        try:
            function()
        except Exception:
            log.exception("The periodic function %s failed", getattr(function, "__name__", function))
        time.sleep(seconds)


def main(arguments: list[str]) -> None:
    runtime.start()
    logs.setup()
    logs.include_greenlets()
    upgrade.upgrade()
    if "alembic" in sys.modules:  # restart, since the modules that a migration imports would otherwise stay in memory
        os.execv(sys.executable, sys.orig_argv)
    modules_in("jobs")
    for initialize in registry.AT_START:
        initialize()
    for number in (signal.SIGTERM, signal.SIGINT):
        gevent.signal_handler(number, draining.set)
    gc.freeze()  # objects from start-up are never freed, so the collector can skip them
    runner.start_monitors()
    if arguments == ["quarantine"]:
        runner.run_suspects()
        runner.drain()
    else:
        _serve()


def _serve() -> None:
    queue = job_queue.queue()
    worker = GreenletWorker([queue], connection=queue.connection, serializer=JSONSerializer, prepare_for_work=False)

    def heartbeat() -> None:
        workers.heartbeat(worker.name, socket.gethostname(), os.getpid(), len(runner.held))

    for seconds, function in [(HEARTBEAT_SECONDS, heartbeat), *registry.PERIODIC]:
        gevent.spawn(_repeat, seconds, function)
    gevent.spawn(worker.work).link(lambda _ended: draining.set())
    draining.wait()
    runner.drain()
    workers.deregister(worker.name)
