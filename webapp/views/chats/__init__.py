"""The chat of any channel. A page passes `chat=chats.show(channel)`, and includes chat/_chat.html."""

from webapp.views.chats import reading, versions, writing
from webapp.views.chats.component import bp, show, url_of

__all__ = ["bp", "reading", "show", "url_of", "versions", "writing"]
