"""Benchmarks and long-running checks. Run them from the top of the repository, as `python -m bench.NAME`."""
