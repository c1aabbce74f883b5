"""What templates are made with: macros, filters and static files."""
