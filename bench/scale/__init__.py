"""Fills an installation at two sizes, a factor of ten apart, and times everything that it does on both."""
