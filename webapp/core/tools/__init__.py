"""What agents may use: built-in tools, MCP servers, the whitelist and secrets."""
