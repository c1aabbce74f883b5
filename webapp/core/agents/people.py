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
    questions = [" ".join(item.split()) for item in items if isinstance(item, str)]
    fitting = list(dict.fromkeys(each for each in questions if 0 < len(each) <= MAX_SUGGESTION_LENGTH))
    if len(questions) < len(items) or not suggestions_fit(list(dict.fromkeys(filter(None, questions)))):
        notes.append(
            _(
                "“suggestions” takes a list of up to %(count)s questions, each a text of at most %(length)s "
                "characters. Anything else in it is ignored.",
                count=MAX_SUGGESTIONS,
                length=MAX_SUGGESTION_LENGTH,
            )
        )
    return fitting[:MAX_SUGGESTIONS]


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
