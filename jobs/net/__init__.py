"""Outbound network access under the whitelist: an HTTP client for tools and notices, and a proxy for commands."""
