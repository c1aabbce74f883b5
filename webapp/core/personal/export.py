"""A chat as one Markdown document."""

from collections.abc import Iterator
from datetime import tzinfo

from webapp.core.chats import transcript
from webapp.core.chats.event_types import Event, Kind, resumed_after
from webapp.core.chats.personal import PersonalChat
from webapp.infra import clock


def as_markdown(chat: PersonalChat, zone: tzinfo) -> Iterator[str]:
    """Its questions and answers in their current versions, a message at a time."""
    yield f"# {chat.title}\n"
    for _task, messages in transcript.exchanges(chat.id):
        is_written_by_person = not resumed_after(Kind.QUESTION.filter(messages)[0])
        yield from (_section(message, zone) for message in (messages if is_written_by_person else messages[1:]))


def _section(message: Event, zone: tzinfo) -> str:
    when = clock.to_datetime(message.id).astimezone(zone)
    attached = message.data.get("attachments", ()) if Kind.QUESTION.matches(message) else ()
    names = "".join(f"\n📎 {path}\n" for path in attached)
    return f"\n## {message.author_title or message.author} · {when:%Y-%m-%d %H:%M %Z}\n\n{message.text}\n{names}"
