"""This web process's response counts by status, and its open event streams."""

from collections import Counter

responses: Counter[int] = Counter()
streams: set[object] = set()
