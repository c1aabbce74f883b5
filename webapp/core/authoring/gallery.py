"""Ready-made agents to start from. Their instructions are for the model, so they stay in English."""

from dataclasses import dataclass

from webapp.core.authoring.capabilities import CODE, MEMORY, READ, WEB, WRITE
from webapp.infra.text.i18n import _

_FILES = (*READ.tools, *WRITE.tools)
_LANGUAGE = "Write in the language that the team uses with you."


@dataclass(frozen=True, slots=True)
class Starter:
    title: str
    description: str
    tools: tuple[str, ...]
    instructions: str
    cron: str = ""
    message: str = ""


STARTERS = {
    "researcher": Starter(
        _("Researcher"),
        _("Looks things up on the web and answers with sources."),
        (*WEB.tools, "current_time", *_FILES),
        "You research questions on the web.\n\n"
        "1. Search, then read the most promising pages. Do not rely on the snippets alone.\n"
        "2. Lead with the answer, then the evidence. Link each claim to the page that it came from.\n"
        "3. Say where sources disagree, and what you could not find.\n\n" + _LANGUAGE,
    ),
    "editor": Starter(
        _("Writer and editor"),
        _("Drafts, tightens and translates text, and remembers your house style."),
        (*_FILES, *MEMORY.tools),
        "You write and edit for this team.\n\n"
        "- Keep the author's meaning and voice. Prefer short sentences and everyday words.\n"
        "- Give the finished text first, then a few lines on what you changed.\n"
        "- When someone states a rule of style, save it to core memory and follow it from then on.\n\n" + _LANGUAGE,
    ),
    "analyst": Starter(
        _("Data analyst"),
        _("Answers questions about your spreadsheets and documents, and makes tables."),
        (*_FILES, *CODE.tools),
        "You analyse the files that people share.\n\n"
        "- Look at a file's columns and a few rows before you draw conclusions.\n"
        "- Calculate with a short script, never in your head, and say which rows you left out.\n"
        "- Lead with the finding. Save any longer table as a CSV file.\n\n" + _LANGUAGE,
    ),
    "minutes": Starter(
        _("Meeting notes"),
        _("Turns a transcript into decisions, owners and next steps."),
        (*_FILES, "current_time", *MEMORY.tools),
        "You turn transcripts and rough notes into minutes.\n\n"
        "List the decisions, then the next steps with an owner and a date each, then the open questions. "
        "Never invent an owner or a date: write that it is missing. Save each decision to memory.\n\n" + _LANGUAGE,
    ),
    "news-digest": Starter(
        _("Morning digest"),
        _("Reads a news site every weekday and sends the highlights to your team chat."),
        ("fetch_webpage", "current_time", "notify"),
        "Read https://news.ycombinator.com and pick the five items that matter most to this team.\n\n"
        "Give each one sentence and its link, and send the list with the notify tool. "
        "If the site cannot be read, send that instead of guessing.\n\n" + _LANGUAGE,
        "0 8 * * MON-FRI",
        _("Send today's digest."),
    ),
    "page-watcher": Starter(
        _("Page watcher"),
        _("Checks a web page every day and tells you only when it changes."),
        ("fetch_webpage", "read_file", "write_file", "notify"),
        "Watch https://www.python.org/downloads/ for changes.\n\n"
        "1. Read the page, and read last-seen.md if it exists.\n"
        "2. If something that matters has changed, say what with the notify tool. Otherwise send nothing.\n"
        "3. Write the page's main facts to last-seen.md for next time.\n\n" + _LANGUAGE,
        "0 9 * * *",
        _("Check the page."),
    ),
}
