"""Compiles the translations on first use, so that installation needs no compile step."""

import contextlib
import gettext
import hashlib
import shutil
import tempfile
from pathlib import Path

from webapp.infra.process.config import ROOT, settings
from webapp.infra.text.i18n import Message

SOURCES = ROOT / "webapp" / "translations"


def compiled_folder() -> Path:
    """The folder for Flask-Babel. It is named after the sources' contents, so it is never out of date."""
    sources = sorted(SOURCES.glob("*/LC_MESSAGES/*.po"))
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]
    folder = settings().run / f"translations-{digest}"
    if not folder.exists():
        settings().run.mkdir(mode=0o700, exist_ok=True)
        staging = Path(tempfile.mkdtemp(dir=settings().run))
        for source in sources:
            _compile(source, staging / source.relative_to(SOURCES).with_suffix(".mo"))
        with contextlib.suppress(OSError):  # another process was quicker
            staging.rename(folder)
        shutil.rmtree(staging, ignore_errors=True)
    return folder


def translate_to(text: str, language: str | None) -> str:
    """Translate outgoing text, for which there is no request to take the language from. None means English."""
    if not language or not isinstance(text, Message):
        return str(text)
    return text.translated(gettext.translation("messages", compiled_folder(), [language], fallback=True).gettext)


def _compile(source: Path, target: Path) -> None:
    from babel.messages import mofile, pofile

    target.parent.mkdir(parents=True, exist_ok=True)
    with source.open("rb") as text, target.open("wb") as binary:
        mofile.write_mo(binary, pofile.read_po(text))
