"""A short run of the chaos test."""

from bench import chaos


def test_a_short_chaos_run_loses_doubles_and_strands_nothing():
    counts, log = chaos.run("sqlite", tasks=80, fault_count=4, seed=7, longest_freeze=2)
    assert counts["resumed"] > 0, "no fault met a running task"
    assert (counts["lost"], counts["doubled"], counts["stuck"]) == (0, 0, 0), log
