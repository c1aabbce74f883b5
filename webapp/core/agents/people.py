"""Reads the settings of an AGENT.md that concern the people who talk to it: suggested questions, and approvers.

Other programs use these keys for other things, so a value that does not fit gets a warning and never an error.
"""

import re
from collections.abc import Callable
from typing import Any

from webapp.core.accounts import users
from webapp.core.agents.section import Section
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

MAX_SUGGESTIONS = 6
MAX_SUGGESTION_LENGTH = 200
MAX_APPROVERS = 50

_SEPARATORS = re.compile(r"[\s,;，；、<>]+")


def read_suggestions(root: Section, notes: list[str]) -> list[str]:
    items = _items(root, "suggestions", str.splitlines, notes)
    texts = [item for item in items if isinstance(item, str)]
    questions = _tidy(texts)
    if len(texts) < len(items) or not suggestions_fit(questions):
        notes.append(
            _(
                "“suggestions” takes a list of up to %(count)s questions, each a text of at most %(length)s "
                "characters. Anything else in it is ignored.",
                count=MAX_SUGGESTIONS,
                length=MAX_SUGGESTION_LENGTH,
            )
        )
    return [each for each in questions if len(each) <= MAX_SUGGESTION_LENGTH][:MAX_SUGGESTIONS]


def validate_suggestions(lines: list[str]) -> list[str]:
    if suggestions_fit(questions := _tidy(lines)):
        return questions
    message = _(
        "Write up to %(count)s questions, each on one line of at most %(length)s characters.",
        count=MAX_SUGGESTIONS,
        length=MAX_SUGGESTION_LENGTH,
    )
    raise Invalid(message, field="suggestions")


def suggestions_fit(questions: list[str]) -> bool:
    return len(questions) <= MAX_SUGGESTIONS and all(len(each) <= MAX_SUGGESTION_LENGTH for each in questions)


def read_approvers(root: Section, notes: list[str]) -> list[str]:
    found = [_addresses_in(item) for item in _items(root, "approvers", _split_at_commas, notes)]
    addresses = list(dict.fromkeys(address for each in found for address in each))
    if found and not addresses:
        notes.append(_("“approvers” holds no e-mail address, so anyone who may write in a chat can approve there."))
    elif not all(found) or len(addresses) > MAX_APPROVERS:
        notes.append(
            _(
                "“approvers” takes a list of up to %(count)s e-mail addresses. Anything else in it is ignored.",
                count=MAX_APPROVERS,
            )
        )
    return addresses[:MAX_APPROVERS]


def validate_approvers(given: list[str]) -> list[str]:
    addresses = list(dict.fromkeys(map(users.normalize_email, given)))
    if not all(map(users.is_email, addresses)):
        raise Invalid(_("Enter an e-mail address, such as name@example.com."), field="approvers")
    if len(addresses) > MAX_APPROVERS:
        raise Invalid(_("Choose %(count)s people at most.", count=MAX_APPROVERS), field="approvers")
    return addresses


def _tidy(questions: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (" ".join(each.split()) for each in questions))))


def _items(root: Section, name: str, split: Callable[[str], list[str]], notes: list[str]) -> list[Any]:
    try:
        value = root.value(name)
    except Invalid as error:  # the key is there in two spellings
        notes.append(error.message)
        return []
    if isinstance(value, str):
        value = split(value)
    return [item for item in (value if isinstance(value, list) else [value]) if item]


def _split_at_commas(text: str) -> list[str]:
    return [part for part in text.split(",") if part.strip()]


def _addresses_in(item: Any) -> list[str]:
    """`Name <address>` and `email: address` count too, since ignoring them would let anyone approve."""
    if isinstance(item, dict | list):
        return [each for inner in (item.values() if isinstance(item, dict) else item) for each in _addresses_in(inner)]
    return list(filter(users.is_email, map(users.normalize_email, _SEPARATORS.split(item or ""))))
