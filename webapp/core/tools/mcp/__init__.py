"""MCP servers: outside programs and services that give agents further tools."""
