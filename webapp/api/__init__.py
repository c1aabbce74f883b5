"""The tasks, management and builds APIs."""
