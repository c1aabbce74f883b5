"""What waits for a person: the Inbox, and requests for access."""
