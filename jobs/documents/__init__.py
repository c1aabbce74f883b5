"""Turns files and web pages into text. What is slow, or could be made to be, runs in a process of its own."""
