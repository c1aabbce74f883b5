"""Talks to chat apps."""
