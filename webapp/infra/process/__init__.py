"""What a process needs to run: settings, logs, threads and outside programs."""
