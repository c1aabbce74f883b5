"""Helpers for the pages. No module here has routes."""
