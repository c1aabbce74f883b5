"""Sets of tools under names that anybody understands. Only the form knows them: AGENT.md lists single tools."""

from dataclasses import dataclass

from webapp.infra.text.i18n import _


@dataclass(frozen=True, slots=True)
class Capability:
    label: str
    hint: str
    tools: tuple[str, ...]


READ = Capability(
    _("Read documents"),
    _("Opens and searches the files that people share with it."),
    ("read_file", "list_dir", "grep", "glob"),
)
WRITE = Capability(_("Write documents"), _("Makes files and changes them."), ("write_file", "edit_file"))
WEB = Capability(
    _("Look things up online"), _("Searches the web and reads allowed sites."), ("web_search", "fetch_webpage")
)
MEMORY = Capability(
    _("Keep a memory"), _("Saves facts and preferences for later chats."), ("save_memory", "recall_memory")
)
NOTIFY = Capability(_("Notify people"), _("Sends messages to a team chat or a mailbox."), ("notify",))
SERVICES = Capability(
    _("Work with other services"),
    _("Gets data from allowed web services, and can change data there."),
    ("http_get", "http_post", "http_request", "json_extract"),
)
CODE = Capability(_("Calculate and run code"), _("Runs commands and scripts in a sandbox."), ("shell",))

ALL = (READ, WRITE, WEB, MEMORY, NOTIFY, SERVICES, CODE)
BLANK_FORM_TOOLS = ("current_time", *READ.tools, *WRITE.tools, *MEMORY.tools)
