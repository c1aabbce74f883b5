"""Notify channels: places outside Crewhall, such as a team chat, that agents and the Inbox send notices to."""
