"""Hands work to a worker, through RQ. The names are those of `@job` functions in the `jobs` package."""

from typing import Any

import orjson
import redis
from rq import Queue
from rq.job import Job
from rq.serializers import JSONSerializer

from webapp.infra.db.columns import new_id
from webapp.infra.errors import BY_STATUS, Unavailable
from webapp.infra.redis import bus
from webapp.infra.text import i18n
from webapp.infra.text.i18n import _

QUEUE = "crewhall"


def queue() -> Queue:
    return Queue(QUEUE, connection=bus.client(), serializer=JSONSerializer)


def enqueue(job: str, /, **arguments: Any) -> None:
    """Queue a job once the open transaction has committed.

    Redis may lose the job, so essential work also needs a database row and a periodic sweep that finds it.
    """
    bus.send(*_enqueue_commands(job, arguments))


def call(job: str, /, *, seconds: float = 30, **arguments: Any) -> Any:
    """Run a short job and wait for its JSON result. A `Problem` that it raises is raised here."""
    reply_key = f"{bus.PREFIX}reply:{new_id()}"
    bus.send(*_enqueue_commands(job, arguments, reply_key))
    try:
        waits = (bus.client().blpop([reply_key], 1) for _second in range(max(1, round(seconds))))
        answer = next(filter(None, waits), None)
    except redis.RedisError:
        answer = None
    if answer is None:
        raise Unavailable(_("No worker answered in time. Try again in a moment."))
    reply = orjson.loads(answer[1])
    if "problem" in reply:
        raise BY_STATUS[reply["status"]](i18n.unpack(reply["problem"]), field=reply["field"])
    return reply["result"]


def _enqueue_commands(name: str, arguments: dict[str, Any], reply_key: str | None = None) -> list[bus.Command]:
    """Build the commands that `Queue.enqueue` would send, without the RQ registries, which nothing here reads."""
    job = Job.create(name, [reply_key], arguments, connection=bus.client(), serializer=JSONSerializer, description=name)
    fields = (part for field in job.to_dict().items() if field[1] for part in field)
    return [("HSET", job.key, *fields), ("RPUSH", Queue.redis_queue_namespace_prefix + QUEUE, job.id)]
