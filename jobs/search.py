"""Keeps the search index up to date. A search takes in the last few messages itself."""

from jobs.registry import every
from webapp.core.search import indexing


@every(30)
def index_messages() -> None:
    indexing.index_all()
