"""Running an installation: set-up, projects, health, retention and backups."""
