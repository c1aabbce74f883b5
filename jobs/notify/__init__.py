"""Sends notices to chats, webhooks and e-mail."""
