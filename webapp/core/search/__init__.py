"""Search across a project's chats, on the database's own full-text index."""
