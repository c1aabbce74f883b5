"""Text: translation, validation messages, diffs and search terms."""
