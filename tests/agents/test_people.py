"""Suggested questions and approvers in AGENT.md."""

import json
import random

import pytest

from webapp.core.agents import parse, people


def read(lines):
    return parse.parse_folder("scout", {"AGENT.md": f"---\n{lines}\n---\nHelp.".encode()})


def test_suggestions_keep_their_commas_and_their_order():
    found = read('suggestions:\n  - "Who, and when?"\n  - 今天有什么新闻？\n  - "Who,  and when?"')
    assert (found.profile.suggestions, found.notes) == (["Who, and when?", "今天有什么新闻？"], [])


@pytest.mark.parametrize(
    "written",
    [
        "[A@Example.com, b@example.com, a@example.com]",
        "a@example.com, b@example.com",
        "a@example.com b@example.com",
        '["Finance <a@example.com>", {email: b@example.com}]',
    ],
)
def test_approvers_are_lower_case_addresses(written):
    found = read(f"approvers: {written}")
    assert (found.profile.approvers, found.notes) == (["a@example.com", "b@example.com"], [])


@pytest.mark.parametrize(
    "lines",
    [
        "approvers: [legal, '@finance']",
        "approvers: {required: 2}",
        "approvers: [a]\nApprovers: [b]",
        "suggestions: {enabled: true}",
        "suggestions: [{label: a}]",
        f"suggestions: {'x' * 201}",
    ],
)
def test_a_file_that_uses_the_keys_for_something_else_opens_with_a_warning(lines):
    found = read(lines)
    assert found.profile.approvers == found.profile.suggestions == found.faults == []
    assert len(found.notes) == 1


def test_what_is_over_the_limits_is_left_out_with_a_warning():
    found = read(f"suggestions: {list(range(9))}\napprovers: {[f'{n}@example.com' for n in range(60)]}")
    assert (len(found.profile.suggestions), len(found.profile.approvers), len(found.notes)) == (6, 50, 2)


def test_no_value_of_either_key_makes_a_file_invalid():
    dice = random.Random(1)

    def value(depth):
        if depth and dice.random() < 0.6:
            items = [value(depth - 1) for _ in range(dice.randrange(4))]
            return dice.choice([items, {str(index): item for index, item in enumerate(items)}])
        return dice.choice([None, "", " ", 3, True, "A@b.c", "a@", "x\ny", "x" * 300])

    for _ in range(100):
        profile = read(f"suggestions: {json.dumps(value(3))}\napprovers: {json.dumps(value(3))}").profile
        assert set(profile.approvers) <= {"a@b.c"} and people.suggestions_fit(profile.suggestions)
