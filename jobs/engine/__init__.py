"""The run engine: from a claimed task to its answer."""
