"""The catalogues of each language, and what keeps them in step with the source."""
