"""What a worker does for a build: commits, site builds, screenshots and Telegram."""
