"""The part of an AGENT.md that the form shows, and how a filled form goes back into the file."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from webapp.core.accounts.access import Actor
from webapp.core.agents import folders, parse, paths, people, rewriting, roster, timetable
from webapp.core.agents.profile import Profile
from webapp.core.agents.section import Section, put
from webapp.core.agents.tables import Agent
from webapp.core.authoring import editing
from webapp.core.schedules import registry
from webapp.infra.process import threads
from webapp.infra.text.names import first_unused, slugify

BLANK = b"---\n---\n"
DEFAULT_TOOLS = ("current_time", "save_memory", "recall_memory", "read_file", "write_file", "edit_file", "list_dir")
SCHEDULE_FIELDS = ("cron", "zone", "message", "workspace")

_SIMPLE_FIELDS = {
    "title": ("title",),
    "description": ("description",),
    "tools": parse.TOOLS,
    "ask_first": ("ask_first",),
    "plan_mode": ("plan_mode",),
    "approvers": ("approvers",),
    "suggestions": ("suggestions",),
}
_UNORDERED_FIELDS = ("tools", "ask_first", "approvers")  # the file's order stays, whatever order the form has


@dataclass(slots=True)
class Values:
    title: str = ""
    description: str = ""
    instructions: str = ""
    provider: str = ""
    model: str = ""
    tools: list[str] = field(default_factory=list)
    ask_first: list[str] = field(default_factory=list)
    plan_mode: bool = False
    approvers: list[str] = field(default_factory=list)
    suggestions: list[str] = field(default_factory=list)
    schedules: list[dict[str, str]] = field(default_factory=list)  # `id`, empty for a new one, and SCHEDULE_FIELDS
    removed_schedules: list[str] = field(default_factory=list)  # ids; one that is in neither list stays as it is


def declared_name(content: bytes) -> str:
    return Section(parse.parse_document(content).settings()).text("name")


def values_of(content: bytes) -> Values:
    """Read the form's values from an AGENT.md. Invalid schedules are included, so that the user can fix them."""
    parsed = parse.parse_folder(declared_name(content), {paths.MAIN: content})
    written = map(Section, timetable.raw_entries(Section(parse.parse_document(content).settings())))
    return Values(
        instructions=parsed.body,
        provider=parsed.profile.provider or "",
        model=parsed.profile.model or "",
        schedules=[{key: each.text(*timetable.SPELLINGS[key]) for key in ("id", *SCHEDULE_FIELDS)} for each in written],
        **{name: getattr(parsed.profile, name) for name in _SIMPLE_FIELDS},
    )


def apply(content: bytes, values: Values, name: str | None = None, taken_ids: Collection[str] = ()) -> bytes:
    """Write the changed values into an AGENT.md, leaving the formatting of the rest intact."""
    old = values_of(content)
    values = replace(
        values,
        approvers=people.validate_approvers(values.approvers),
        suggestions=people.validate_suggestions(values.suggestions),
    )

    def edit(settings: dict[str, Any]) -> None:
        if name:
            put(settings, ("name",), name)
        for attribute, names in _SIMPLE_FIELDS.items():
            before, after = getattr(old, attribute), getattr(values, attribute)
            if attribute in _UNORDERED_FIELDS:
                after = sorted(set(after), key=[*before, *after].index)
            if after != before:
                put(settings, names, after or None)
        if (values.provider, values.model) != (old.provider, old.model):
            _put_model(settings, values)
        _put_schedules(settings, old.schedules, values, taken_ids)

    return rewriting.rewrite(content, edit, None if values.instructions == old.instructions else values.instructions)


def create(actor: Actor, name: str, values: Values, start: bytes = BLANK) -> Agent:
    """Create an agent. Without a name, an unused one is derived from its title."""
    name = name or free_name(actor.project_id, values.title)
    paths.check_name(name)
    return folders.create(actor, name, {paths.MAIN: apply(start, values, name)})


def update(actor: Actor, name: str, values: Values) -> Agent:
    taken_ids = registry.list_keys(actor.project_id, name)
    return editing.change_main(actor, name, lambda content: apply(content, values, taken_ids=taken_ids))


def preview(name: str, files: folders.Files, values: Values) -> Profile:
    """The profile that saving these values would give, but for what a run never reads, which may be half typed."""
    settled = replace(values, suggestions=[], schedules=[], removed_schedules=[])
    return threads.run(
        lambda: parse.parse_folder(name, files | {paths.MAIN: apply(files[paths.MAIN], settled, name)}).profile
    )


def free_name(project_id: str, words: str) -> str:
    return first_unused(slugify(words, "agent"), lambda name: roster.find_by_name(project_id, name))


def _put_model(settings: dict[str, Any], values: Values) -> None:
    provider = Section(settings).section("provider", shorthand="name").settings
    put(provider, ("name",), values.provider or None)
    put(provider, ("model",), values.model or None)
    put(settings, ("model",), None)
    put(settings, ("provider",), provider or None)


def _put_schedules(
    settings: dict[str, Any], before: list[dict[str, str]], values: Values, taken_ids: Collection[str]
) -> None:
    known = {schedule["id"]: schedule for schedule in before}
    for schedule in values.schedules:
        old = known.pop(schedule["id"], {"id": ""} | dict.fromkeys(SCHEDULE_FIELDS, ""))
        changes = {key: schedule[key] for key in SCHEDULE_FIELDS if schedule[key] != old[key]}
        if changes and changes != ({} if old["zone"] else {"zone": "UTC"}):
            timetable.write(settings, old["id"] or None, changes, taken_ids)
    for removed in known.keys() & values.removed_schedules:
        timetable.write(settings, removed, None)
