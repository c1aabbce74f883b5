"""A limit on how much of some work a worker does at once, which no one project can use up."""

import contextlib
import weakref
from collections.abc import Iterator

from gevent.lock import Semaphore


class Slots:
    def __init__(self, total: int, for_one_project: int) -> None:
        self._all, self._share = Semaphore(total), for_one_project
        self._shares: weakref.WeakValueDictionary[str, Semaphore] = weakref.WeakValueDictionary()

    @contextlib.contextmanager
    def taken(self, project_id: str) -> Iterator[None]:
        """A project's backlog waits for its own share, and so never stands in line before another project."""
        with self._shares.setdefault(project_id, Semaphore(self._share)), self._all:
            yield
