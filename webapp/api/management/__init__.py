"""The part of /api/v1 that is about agents, their sessions and their files."""
