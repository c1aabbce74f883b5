"""Conversations: channels, their event logs, tasks, plans and memory."""
