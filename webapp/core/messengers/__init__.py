"""Chat apps that people link to their accounts."""
