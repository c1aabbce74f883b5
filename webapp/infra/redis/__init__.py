"""Redis: publish and subscribe, the job queue, and rate limits."""
