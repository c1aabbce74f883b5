"""Talks to MCP servers through the official SDK, which is loaded only once a server is used."""
