import re

import pytest

from webapp.translations import extraction

pytestmark = pytest.mark.parametrize("language", extraction.TRANSLATED)


@pytest.fixture(scope="module")
def in_source():
    return {message.id for message in extraction.extracted() if message.id}


def entries(language):
    return [message for message in extraction.read(language) if message.id]


def placeholders(text):
    """A lone % counts too, since it would fail when the values are filled in."""
    return set(re.findall(r"%(?:\(\w+\)s|%)?", text))


def test_the_catalogue_holds_exactly_the_messages_of_the_source(language, in_source):
    assert {message.id for message in entries(language)} == in_source, "Run bin/translations."


def test_no_message_lacks_a_translation_or_is_fuzzy(language):
    assert extraction.untranslated(extraction.read(language)) == []


def test_a_translation_has_the_placeholders_of_its_message(language):
    for message in entries(language):
        for form in extraction.forms(message.string):
            assert placeholders(form) == placeholders(extraction.forms(message.id)[-1]), message.id


def test_a_message_with_a_number_has_each_plural_form_of_the_language(language):
    counts = {len(message.string) for message in entries(language) if message.pluralizable}
    assert counts == {extraction.read(language).num_plurals}


def test_a_translation_adds_no_markup(language):
    """Jinja trusts a translation as it trusts a template, and many stand in attributes."""
    for message in entries(language):
        added = set("".join(extraction.forms(message.string))) - set("".join(extraction.forms(message.id)))
        assert not added & set("<>&\"'"), message.id
