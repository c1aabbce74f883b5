"""Tools that agents call. A module here that uses `@tool` needs no other wiring."""
