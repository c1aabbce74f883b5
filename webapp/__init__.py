"""The web application: the core, its pages, its APIs and the command."""
