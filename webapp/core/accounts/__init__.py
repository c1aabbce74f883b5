"""Users, projects and API keys, and what each may do."""
