"""Infrastructure that does not depend on the domain: database, Redis, settings and text handling."""
