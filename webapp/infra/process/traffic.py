"""What this web process has answered, and the streams that it holds open."""

from collections import Counter

responses: Counter[int] = Counter()
streams: set[object] = set()
