"""Runs tasks with side effects, approvals and schedules while processes are killed and frozen at random.

The seed fixes the tasks, and the faults with their order and pauses. Where each fault lands is up to the machine.
"""

import contextlib
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.chaos import audit, faults
from bench.chaos.load import Load
from harness.hall import Hall
from harness.model import Model
from harness.servers import Postgres

SETTLE_SECONDS = 90


def run(database: str, tasks: int, fault_count: int, seed: int, longest_freeze: float = 16) -> tuple[dict, str]:
    """The counts, of which `lost`, `doubled` and `stuck` must be 0, and the server's log."""
    rng = random.Random(seed)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="crewhall-chaos-")))
        model = stack.enter_context(Model())
        postgres = stack.enter_context(Postgres(durable=True)) if database == "postgres" else None
        storage = {"database_url": postgres.new_database()} if postgres else {}
        hall = stack.enter_context(Hall(folder, model, workers=2, **storage)).start().set_up()
        plan = faults.plan(rng, fault_count, longest_freeze, with_postgres=bool(postgres))
        load, started = Load(hall, rng, tasks), time.monotonic()
        with ThreadPoolExecutor(12) as threads, contextlib.closing(load):
            clients = [threads.submit(load.approve), threads.submit(load.follow)]
            sending = []
            for number, fault in enumerate(plan):
                sending += [threads.submit(load.send, order) for order in load.orders[number :: len(plan)]]
                fault.inject(hall, postgres)
            for sent in sending:
                sent.result()
            load.stop_schedules()
            load.wait_until_idle(SETTLE_SECONDS)
        for client in clients:
            client.result()
        summary = {
            "database": database,
            "seed": seed,
            "faults": len(plan),
            "seconds": round(time.monotonic() - started),
        }
        return summary | audit.count(hall, load), hall.log()
