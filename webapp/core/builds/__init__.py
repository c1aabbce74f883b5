"""Builds: projects made from a brief and a template, whose work is kept in git and can be watched live."""
