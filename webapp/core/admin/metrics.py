"""Prometheus metrics. They are computed at each scrape, so they add no overhead to runs."""

import os
import socket
from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import func, select

from webapp.core.admin import health, workers
from webapp.core.usage.tables import DayTotal
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.process import traffic

RECENT_SECONDS = 300


def exposition() -> tuple[bytes, str]:
    """The text and its content type."""
    from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

    return generate_latest(_Collector()), CONTENT_TYPE_LATEST


class _Collector:
    def collect(self) -> Iterator[Any]:
        yield from _installation_metrics()
        yield from _process_metrics()


def _installation_metrics() -> Iterator[Any]:
    queues, alive, now = health.queues(), workers.list_alive(), clock.now()
    longest_wait = now - min((queue.waiting_since or now for queue in queues), default=now)
    tasks = {
        "running": sum(queue.running for queue in queues),
        "waiting": sum(queue.waiting for queue in queues),
        "awaiting_approval": health.awaiting_approval(),
    }
    yield _metric("up", "Whether each part is there.", health.readiness(), "part")
    yield _metric("tasks", "Tasks that have not ended.", tasks, "state")
    outcomes = health.recent_outcomes(RECENT_SECONDS)
    yield _metric("recent_tasks", "Tasks of the last five minutes that have ended.", outcomes, "status")
    yield _metric("longest_wait_seconds", "How long the oldest task in line has waited.", longest_wait / clock.SECOND)
    yield _metric("queued_jobs", "Jobs in Redis that no worker has taken.", health.jobs_in_redis())
    yield _metric("workers", "Workers that are alive.", len(alive))
    yield _metric("worker_runs", "Runs under way.", {f"{w.host}:{w.pid}": w.running for w in alive}, "worker")
    yield _metric("disk_free_bytes", "Free space in the data folder.", health.free_disk())
    kinds = ("input", "output", "cached")
    sums = store.rows(select(*(func.sum(getattr(DayTotal, kind)) for kind in ("calls", *kinds))))[0]
    calls, *tokens = (int(amount or 0) for amount in sums)
    yield _metric("model_calls_total", "Calls to models.", calls)
    yield _metric("tokens_total", "Tokens. Input includes cached.", dict(zip(kinds, tokens, strict=True)), "kind")


def _process_metrics() -> Iterator[Any]:
    """Any web process may answer a scrape, so these metrics carry a `process` label."""
    process = f"{socket.gethostname()}:{os.getpid()}"
    yield _metric("open_streams", "Event streams that a web process holds.", len(traffic.streams), process=process)
    yield _metric("http_responses_total", "Responses of a web process.", traffic.responses, "status", process=process)


def _metric(
    name: str, help_text: str, values: float | Mapping[Any, float], label: str = "", **constant_labels: str
) -> Any:
    from prometheus_client.core import Metric

    name = f"crewhall_{name}"
    metric = Metric(name.removesuffix("_total"), help_text, "counter" if name.endswith("_total") else "gauge")
    if isinstance(values, Mapping):
        for key, value in values.items():
            metric.add_sample(name, constant_labels | {label: str(key)}, value)
    else:
        metric.add_sample(name, constant_labels, values)
    return metric
