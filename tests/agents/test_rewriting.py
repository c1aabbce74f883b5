"""Editing AGENT.md settings while preserving comments and formatting."""

import random
import re

import pytest

from webapp.core.agents import frontmatter, parse, rewriting, timetable
from webapp.infra.errors import Invalid

MAIN = """\
---
# Owned by the kitchen.
name: baker   # the folder's name
nothing:
provider:     # the cheap one
  name: local
  model: 3.10 # not 3.1
tools:
  # for recipes
  - read_file
  - shell     # for the oven
# Mornings only.
schedules:
- id: dough   # first
  cron: "0 4 * * *"
  retries: 3
- {cron: "0 6 * * *",   # no id
   message: Bake}
story: |
  Once # upon a time

x-shelf: {rows: [1, 2], cold: yes}
# The end.
---

Bake bread.
"""


def rewritten(edit, text=MAIN, **more):
    return rewriting.rewrite(text.encode(), edit, **more).decode()


def test_a_changed_value_leaves_every_other_byte_alone():
    assert rewritten(lambda settings: settings["provider"].update(model="large")) == MAIN.replace("3.10", "large")


def test_list_items_keep_their_comments():
    text = rewritten(lambda settings: settings.update(tools=["glob", "shell", "notify"]))
    assert "  - glob\n  - shell     # for the oven\n  - notify\n# Mornings only.\n" in text


def test_line_ends_and_the_byte_order_mark_survive():
    windows = "\ufeff" + MAIN.replace("\n", "\r\n")
    assert rewritten(lambda settings: settings.update(name="cook"), windows) == windows.replace("baker", "cook")


def test_removing_a_schedule_does_not_rename_the_next():
    text = rewritten(lambda settings: timetable.write(settings, "dough", None))
    assert [each["id"] for each in parse.parse_folder("baker", {"AGENT.md": text.encode()}).profile.schedules] == [
        "schedule-2"
    ]


def test_a_file_without_settings_gains_them():
    assert rewritten(lambda settings: settings.update(title="A"), "Help.\n") == "---\ntitle: A\n---\n\nHelp.\n"


def test_a_value_that_an_alias_repeats_is_not_changed_in_silence():
    with pytest.raises(Invalid, match="Files tab"):
        rewritten(lambda settings: settings["a"].update(b="2"), "---\na: &x\n  b: 1\nc: {<<: *x}\n---\n")


TRICKY_STRINGS = [
    "yes",
    "007",
    "a: b",
    "x # y",
    "---",
    "two\nlines\n---\n",
    '"',
    "",
    " ",
    "*a",
    "null",
    "é😀\x85\u2028",
    "[",
    "~",
]


def random_value(rng, depth=0):
    kind = rng.randrange(4 if depth < 2 else 2)
    if kind < 2:
        return rng.choice([*TRICKY_STRINGS, None, "plain words"])
    items = [random_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return items if kind == 2 else {rng.choice(TRICKY_STRINGS[:5]): item for item in items}


def mutate(rng, value):
    places = list(value) if isinstance(value, dict) else list(range(len(value)))
    place, move = rng.choice(places or [None]), rng.randrange(5)
    if place is None or move == 0:
        value.update({"new": random_value(rng)}) if isinstance(value, dict) else value.insert(
            place or 0, random_value(rng)
        )
    elif move == 1:
        del value[place]
    elif move == 2 or not isinstance(value[place], dict | list):
        value[place] = random_value(rng)
    else:
        mutate(rng, value[place])


@pytest.mark.parametrize("seed", range(3))
def test_any_edit_reads_back_as_meant_and_keeps_every_comment(seed):
    rng, comments = random.Random(seed), set(re.findall("# .*", MAIN)) - {"# upon a time"}
    for _ in range(40):
        wanted = frontmatter.split("AGENT.md", MAIN).settings()
        for _ in range(3):
            mutate(rng, wanted)
        text = rewritten(lambda settings, wanted=wanted: (settings.clear(), settings.update(wanted)))
        assert frontmatter.split("AGENT.md", text).settings() == wanted
        assert all(comment in text for comment in comments) and text.endswith("---\n\nBake bread.\n")
