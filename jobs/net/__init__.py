"""The guarded ways out to the network: one HTTP client for tools and notices, and one proxy for commands."""
