"""Schedules: what an agent does by itself at set times. Its AGENT.md defines them, and these tables run them."""
