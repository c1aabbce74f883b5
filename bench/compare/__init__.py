"""Crewhall beside Agno, on the same runs. `bin/compare` installs both and starts this."""
