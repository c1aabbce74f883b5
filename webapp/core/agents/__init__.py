"""Agents: folders of files with AGENT.md at the top, kept in the database with every version."""
