"""Where work is submitted: workspaces, sessions, and the intake of tasks."""
