"""Finds the messages in the source, and brings a language's catalogue in step with them."""

from pathlib import Path

from babel.messages import Catalog, extract, pofile

from webapp.infra.process.config import ROOT
from webapp.infra.text.catalogues import SOURCES
from webapp.infra.text.locales import LANGUAGES

TRANSLATED = tuple(code for code in LANGUAGES if code != "en")
SEARCHED = {"webapp": ("**.py", "python"), "jobs": ("**.py", "python"), "templates": ("**.html", "jinja2")}

# Babel's own header has dates, which change with each run, and stand-ins for a translator's name and address.
HEADER = r"""# Written by a model. docs/languages.md says how to correct a translation.
msgid ""
msgstr ""
"Language: {catalogue.locale}\n"
"Plural-Forms: {catalogue.plural_forms}\n"
"Content-Type: text/plain; charset=utf-8\n"

"""


def extracted() -> Catalog:
    found = Catalog()
    options = {"**": {"silent": "false"}}  # or a template with a syntax error would lose its translations
    for folder, method in SEARCHED.items():
        for _file, _line, message, _comments, context in extract.extract_from_dir(ROOT / folder, [method], options):
            found.add(message, context=context)
    return found


def path_of(language: str) -> Path:
    return SOURCES / language / "LC_MESSAGES" / "messages.po"


def read(language: str) -> Catalog:
    if not path_of(language).exists():
        return Catalog(language)
    with path_of(language).open("rb") as file:
        return pofile.read_po(file, language, abort_invalid=True)


def write(catalogue: Catalog) -> None:
    path = path_of(str(catalogue.locale))
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = pofile.generate_po(catalogue, width=0, omit_header=True, sort_by="message", ignore_obsolete=True)
    path.write_text(HEADER.format(catalogue=catalogue) + "".join(lines).rstrip() + "\n", encoding="utf-8")


def untranslated(catalogue: Catalog) -> list[str]:
    return [
        forms(message.id)[0]
        for message in catalogue
        if message.id and (message.fuzzy or not all(forms(message.string)))
    ]


def forms(text: str | tuple[str, ...] | list[str] | None) -> tuple[str, ...]:
    """A message or a translation has several forms when it depends on a number."""
    return tuple(text) if isinstance(text, tuple | list) else (text or "",)
