"""Timings of one thing at both sizes, and how they are printed."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

MAX_RATIO = 1.5
TARGETS = {"page": 30, "API read": 10}  # p95, in milliseconds
HEADING = f"{'small p50':>9} {'large p50':>9} {'large p95':>9} {'ratio':>6} {'queries':>8}  (times in ms)"


@dataclass
class Figure:
    kind: str
    name: str
    small: list[float]
    large: list[float]
    queries: Sequence[int] = ()
    grows: str = ""

    @property
    def p50(self) -> float:
        return statistics.median(self.large)

    @property
    def p95(self) -> float:
        return sorted(self.large)[math.ceil(len(self.large) * 0.95) - 1]

    @property
    def ratio(self) -> float:
        return self.p50 / statistics.median(self.small)

    @property
    def misses(self) -> list[str]:
        bounded = self.kind in TARGETS and not self.grows
        checks = {
            "over the ratio": bounded and self.ratio > MAX_RATIO,
            "over the aim": bounded and self.p95 > TARGETS[self.kind],
            "more queries": bounded and bool(self.queries) and self.queries[1] > self.queries[0],
        }
        return [miss for miss, missed in checks.items() if missed]

    def __str__(self) -> str:
        times = f"{statistics.median(self.small):9.1f} {self.p50:9.1f} {self.p95:9.1f} {self.ratio:6.2f}"
        notes = ", ".join([f"returns all {self.grows}"] * bool(self.grows) + [miss.upper() for miss in self.misses])
        return f"{times} {'/'.join(map(str, self.queries)):>8}  {self.name}  {notes}".rstrip()


def interleave(sites: Sequence[T], measure_once: Callable[[T, int], float], count: int) -> list[list[float]]:
    """Alternate between the sites, so that background load on the machine affects both equally."""
    rounds = [[measure_once(site, number) for site in sites] for number in range(count)]
    return [list(column) for column in zip(*rounds, strict=True)]


def summary(figures: list[Figure]) -> str:
    lines = []
    for kind in TARGETS:
        if bounded := [figure for figure in figures if figure.kind == kind and not figure.grows]:
            slowest, steepest = (max(bounded, key=lambda f, by=by: getattr(f, by)) for by in ("p95", "ratio"))
            lines += [
                f"{kind}s: {len(bounded)}, of which {sum(f.ratio <= MAX_RATIO for f in bounded)} within "
                f"{MAX_RATIO}x and {sum(f.p95 <= TARGETS[kind] for f in bounded)} within a p95 of {TARGETS[kind]} ms; "
                f"the median one has p50 {statistics.median(f.p50 for f in bounded):.1f} ms "
                f"and p95 {statistics.median(f.p95 for f in bounded):.1f} ms",
                f"  slowest: {slowest}",
                f"  steepest: {steepest}",
            ]
    return "\n".join(lines)
