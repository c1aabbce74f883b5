"""A three-way merge of a posted form: what it opened with, what the person sent, and what is stored now."""

from werkzeug.datastructures import MultiDict

from webapp.infra.text import texts
from webapp.infra.text.i18n import _
from webapp.web.form_state import FormState, RenderedForm, digest

MAX_QUOTED = 300  # characters


def merge(
    opened: FormState, sent: MultiDict[str, str], now: RenderedForm
) -> tuple[MultiDict[str, str], dict[str, str]]:
    """The form with the stored value in each field that the person left alone, and a message for each conflict."""
    merged, conflicts = MultiDict(sent), {}
    for name, stored in now.stored.items():
        if name not in opened.digests:  # the field is new, such as one of a row that somebody added
            merged.setdefault(name, stored)
        elif name in sent and digest(stored) != opened.digests[name]:
            if digest(sent[name]) == opened.digests[name]:
                merged[name] = stored
            elif digest(sent[name]) != digest(stored):
                conflicts[name] = _conflict(stored)
    for name, ticked in now.state.ticked.items():
        before, mine = opened.ticked.get(name, []), sent.getlist(name)
        kept = [value for value in mine if value in ticked or value not in before]
        merged.poplist(name)
        merged.update((name, value) for value in (*kept, *(new for new in ticked if new not in (*before, *mine))))
    return merged, conflicts


def _conflict(stored: str) -> str:
    if not stored.strip():
        return _("Someone cleared this while you were editing. Nothing was saved. Save again to use your version.")
    return _(
        "Someone changed this to “%(value)s” while you were editing. Nothing was saved. "
        "Save again to use your version.",
        value=texts.truncate(stored, MAX_QUOTED),
    )
