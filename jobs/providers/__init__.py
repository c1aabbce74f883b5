"""Calls to models: the client, the wire formats and the demo model."""
