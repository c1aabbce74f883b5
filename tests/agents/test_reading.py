"""Parsing AGENT.md into a profile, warnings and errors."""

import random

import pytest

from webapp.core.agents import parse
from webapp.infra.errors import Invalid

MAIN = """\
---
name: scout
description: Watches the harbour
identity:
  agent_name: 小哨
  prompt: |
    Be brief.
    ---
provider:
  name: local
  model: small
  temperature: 0.5
tools: [fetch_webpage, notify]
ask_first: [notify]
plan_mode: true
notify_channels:
  - {type: feishu, url: "${HOOK}"}
schedules:
  - id: dawn
    cron: "0 0 6 * * *"
    zone: Europe/Oslo
    message: Look.
settings:
  max_iterations: 7
---

Count the ships.
"""


def read(text, **others):
    files = {"AGENT.md": text} | others
    return parse.parse_folder(
        "scout", {path: each.encode() if isinstance(each, str) else each for path, each in files.items()}
    )


def with_settings(lines, **others):
    return read(f"---\n{lines}\n---\nHelp.", **others)


def test_every_setting_reaches_the_profile():
    found = read(MAIN)
    profile = found.profile
    assert (profile.title, profile.instructions) == ("小哨", "Be brief.\n---\n\nCount the ships.")
    assert (profile.provider, profile.model, profile.temperature) == ("local", "small", 0.5)
    assert (profile.ask_first, profile.plan_mode, profile.max_steps) == (["notify"], True, 7)
    assert profile.notify_channels[0]["url"] == "${HOOK}" and found.secrets == ["HOOK"]
    assert profile.schedules[0].items() >= {"id": "dawn", "zone": "Europe/Oslo", "enabled": True}.items()
    assert found.notes == found.faults == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("---\nname", "\ufeff\n \n---  \nname"),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("name: scout\n", ""),
        ("7\n---", "7\n..."),
        ("tools: [fetch_webpage, notify]", "Tools: fetch_webpage, notify"),
        ("tools: [fetch_webpage, notify]", "tools:\n- name: fetch_webpage\n- notify\n- notify"),
        ("ask_first: [notify]", "askFirst: Notify"),
        ("plan_mode: true", "plan-mode: Yes"),
        (
            "provider:\n  name: local\n  model: small\n  temperature: 0.5",
            "provider: local\nmodel: small\ntemperature: '.5'",
        ),
        ("settings:\n  max_iterations: 7", "max_iterations: 7\nchannels:\nx-own: {a: [1]}"),
        ("- id: dawn", "- key: dawn"),
        ("- id: dawn", "dawn:"),
        ("zone:", "timezone:"),
        ('- {type: feishu, url: "${HOOK}"}', "- type: Feishu\n    config:\n      url: ${HOOK}"),
        ("provider:\n  name: local", "shared: &shared {name: local}\nprovider:\n  <<: *shared"),
    ],
)
def test_another_spelling_means_the_same(old, new):
    assert old in MAIN
    assert read(MAIN.replace(old, new)) == read(MAIN)


def test_values_mean_what_they_look_like():
    profile = with_settings('title: no\nmodel: 3.10\ndescription: "\\ud83d\\ude00"\nschedules: {007: "@daily"}').profile
    assert (profile.title, profile.model, profile.description, profile.schedules[0]["id"]) == (
        "no",
        "3.10",
        "😀",
        "007",
    )


def test_channels_may_be_a_mapping_and_fallbacks_a_list():
    profile = with_settings(
        "notify_channels: {dingtalk: {url: 'https://a.test', secret: s}}\n"
        "provider: {name: a, fallback: [{name: b, model: m}, c]}"
    ).profile
    assert profile.notify_channels == [{"name": "dingtalk", "type": "dingtalk", "url": "https://a.test", "secret": "s"}]
    assert profile.fallbacks == [{"provider": "b", "model": "m"}, {"provider": "c", "model": None}]


def test_persona_and_bootstrap_files_join_the_instructions():
    found = with_settings(
        "persona: {role: Pilot, traits: [calm, exact]}\nbootstrap: [SOUL.md, USER.md]",
        **{"SOUL.md": "\ufeffBe kind.\r\n"},
    )
    assert found.profile.instructions == "Role: Pilot\nTraits: calm; exact\n\nHelp.\n\nBe kind."
    assert "USER.md" in found.notes[0]


def test_skills_are_listed_and_a_broken_or_missing_one_is_reported():
    skills = {
        "skills/tides/SKILL.md": "---\ndescription: Tide tables\n---\nLong text",
        "skills/bad/SKILL.md": "---\n[\n---",
    }
    found = with_settings("tools: read_file\nskills: [knots]", **skills)
    assert found.profile.skills == [{"name": "tides", "description": "Tide tables", "path": "skills/tides/SKILL.md"}]
    assert "knots" in found.notes[0] and "skills/bad/SKILL.md" in found.notes[1]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("tool: [shell]", "Did you mean “tools”"),
        ("settings: {ask_first: [shell]}", "Did you mean “ask_first”"),
        ("schedules: [{cron: '@daily', enable: false}]", "schedules.enabled"),
        ("tools: [shell]\nask_first: [shel]", "shel,"),
        ("provider: {name: a, api_key: sk-plain}", "api_key"),
    ],
)
def test_what_is_ignored_leaves_a_warning(lines, words):
    assert words in with_settings(lines).notes[0]


@pytest.mark.parametrize("entry", ["cron: whenever", "cron: '@daily', zone: Mars/Olympus", "message: hi"])
def test_a_schedule_that_cannot_run_is_named_and_the_others_stay(entry):
    found = with_settings(f"schedules: [{{id: odd, {entry}}}, {{id: fine, cron: '@daily'}}]")
    assert "“odd”" in found.faults[0] and [each["id"] for each in found.profile.schedules] == ["fine"]


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("---\nname: scout\n", "never end"),
        ("# Scout\n---\nname: scout\ntools: [shell]\n---\n", "very top"),
        ("---\nname: other\n---\n", "“name: other”"),
        ("---\ntitle: a\ndescription: note: this\n---\n", "line 3"),
        ("---\ntools: [a]\ntools: [b]\n---\n", "set twice"),
        ("---\ntools: [a]\nTools: [b]\n---\n", "both"),
        ("---\nschedules:\n  - cron: */5 * * * *\n---\n", "quotes"),
        ("---\ndescription: !urgent news\n---\n", "quotes"),
        ("---\nplan_mode: sometimes\n---\n", "true or false"),
        ("---\nmax_iterations: 0\n---\n", "from 1 to"),
        ("---\ntools: {shell: false}\n---\n", "list of names"),
        ("---\nidentity:\n\xa0\xa0prompt: Hi\n---\n", "special spaces"),
        ("---\n- a\n---\n", "a colon"),
        ("---\na: &a [*a]\n---\n", "line 2"),
        pytest.param(f"---\n{ALIAS_BOMB}---\n", "too large", id="aliases"),
        pytest.param("---\na: " + "[" * 5000 + "\n---\n", "nested", id="nesting"),
        pytest.param("x" * 300_000, "KB", id="size"),
        pytest.param(MAIN.encode("utf-16"), "UTF-8", id="utf-16"),
        pytest.param(MAIN.encode("gbk"), "UTF-8", id="gbk"),
    ],
)
def test_a_refusal_names_its_cause(text, words):
    with pytest.raises(Invalid, match=words):
        read(text)


PIECES = [
    *":-[]{}&*!|>'\"#%@`,?\\\t\n \0\x85\u2028\ufeff",
    "&a ",
    "*a",
    "<<: ",
    "!!",
    "\\U",
    "\\xZ",
    "---",
    "%YAML 9.9",
    "~",
]


@pytest.mark.parametrize("seed", range(2))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(seed):
    rng, outcomes = random.Random(seed), set()
    for _ in range(150):
        text = MAIN
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 0, 1, 8]) :]
        try:
            outcomes.add(read(text).profile.name)
        except Invalid:
            outcomes.add("refused")
    assert outcomes == {"scout", "refused"}


def test_a_schedule_without_an_id_goes_by_its_name():
    (schedule,) = read(MAIN.replace("- id: dawn", "- name: dawn")).profile.schedules
    assert (schedule["id"], schedule["name"]) == ("dawn", "dawn")
