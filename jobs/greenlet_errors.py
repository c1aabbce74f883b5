"""Sends what a greenlet raises to the worker's log."""

from jobs.registry import at_start
from webapp.core import logs

at_start(logs.include_greenlets)
