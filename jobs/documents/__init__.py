"""Turns files and web pages into text. Work that a crafted input could make slow runs in a subprocess."""
