"""The tasks API, under /openapi."""
