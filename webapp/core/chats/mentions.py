"""Finding the agent that a message names with an @."""

import itertools
import re

from webapp.core.agents.roster import AgentSummary

MAX_MENTIONS = 50  # that are looked at in one message
_AT = re.compile(r"(?<![\w.@/-])[@＠]", re.ASCII)
_WORD_GOES_ON = re.compile(r"[\w-]", re.ASCII)  # only ASCII, since Chinese and Japanese put no space after a name


def has_any(text: str) -> bool:
    return bool(_AT.search(text))


def find_first(team: list[AgentSummary], text: str) -> AgentSummary | None:
    """By its name or its title, in any letter case. The longest that fits wins, and then the exact name."""
    labels = [(label, agent) for agent in team for label in (agent.name, agent.title) if label]
    for at in itertools.islice(_AT.finditer(text), MAX_MENTIONS):
        fitting = [
            (len(label), typed == agent.name, label == agent.name, agent)
            for label, agent in labels
            if (typed := text[at.end() : (end := at.end() + len(label))]).casefold() == label.casefold()
            and not _WORD_GOES_ON.match(text, end)
        ]
        if fitting:
            return max(fitting, key=lambda fit: fit[:3])[3]
    return None
