"""Search tokenization, snippets and highlighting."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webapp.infra.text.tokenize import MAX_TEXT, SearchQuery, terms_of


def marked(typed, text):
    pieces = SearchQuery(typed).snippet(text)
    return pieces and "".join(f"[{piece.text}]" if piece.is_match else piece.text for piece in pieces)


@pytest.mark.parametrize(
    ("typed", "text", "shown"),
    [
        ("deploy", "Deployment and redeploy", "[Deploy]ment and redeploy"),
        ("go", "Go to the goal", "[Go] to the goal"),
        ("strasse cafe", "Große Straße, cafe\u0301!", "Große [Straße], [cafe\u0301]!"),
        ("отчет", "ОТЧЁТЫ", "[ОТЧЁТ]Ы"),
        ("ガイド", "ｶﾞｲﾄﾞを読む", "[ｶﾞｲﾄﾞ]を読む"),
        ("api", "使用ＡＰＩ接口", "使用[ＡＰＩ]接口"),
        ("東京 京都", "東京都に", "[東京][都]に"),
        ("東京都", "東京と京都", None),
    ],
)
def test_matches_are_marked_in_the_text_as_it_was_written(typed, text, shown):
    assert marked(typed, text) == shown


def test_a_snippet_is_cut_around_the_first_match():
    shown = marked("needle", "ß " * 5000 + "needle" + " hay" * 5000)
    assert shown.startswith("…ß") and "[needle]" in shown and shown.endswith("…") and len(shown) < 300


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text(st.sampled_from("aB1 é\u0301ßя_'\"*:&\\東京ガｶﾞー、한ﬁ") | st.characters(), max_size=30))
def test_any_text_is_found_by_its_own_words(text):
    wanted = SearchQuery(text)
    assert {term.text for term in wanted.terms} <= terms_of(text)
    assert not any(letter.isascii() and not letter.isalnum() for term in wanted.terms for letter in term.text)
    if wanted.terms:
        assert "".join(piece.text for piece in wanted.snippet(text)) == text


def test_the_terms_of_the_longest_message_fit_in_a_postgresql_row():
    text = "".join(chr(0x20000 + pow(number, 2, 999_983) % 42_000) for number in range(2 * MAX_TEXT))
    assert sum(len(term.encode()) for term in terms_of(text)) < 2**20
