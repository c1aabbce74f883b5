"""The `schedules` of an AGENT.md."""

from collections.abc import Collection
from typing import Any

from webapp.core.agents.section import Section, entries, put
from webapp.infra import cron
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _
from webapp.infra.text.names import first_unused, slugify

KEY = ("schedules", "schedule")
SPELLINGS = {
    "id": ("id", "key"),
    "name": ("name",),
    "cron": ("cron",),
    "zone": ("zone", "timezone", "tz"),
    "message": ("message", "prompt"),
    "workspace": ("workspace",),
}
MAX_SCHEDULES = 50
MAX_ID = 100


def raw_entries(root: Section) -> list[dict[str, Any]]:
    """Return the unvalidated entries, each with an id. A missing id defaults to the name, or else to the position."""
    found = entries(root.value(*KEY), key="id", marker_keys=("cron",))
    if len(found) > MAX_SCHEDULES:
        raise Invalid(_("An agent can have %(limit)s schedules at most.", limit=MAX_SCHEDULES))
    sections = [Section({}).child(entry, KEY[0], "cron") for entry in found]
    taken = {section.text(*SPELLINGS["id"]) for section in sections}
    for position, section in enumerate(sections, 1):
        if not section.text(*SPELLINGS["id"]):
            choices = (section.text("name"), *(f"schedule-{n}" for n in range(position, position + MAX_SCHEDULES)))
            taken.add(chosen := next(choice for choice in choices if _is_valid_id(choice) and choice not in taken))
            section.settings = {"id": chosen} | section.settings | {"id": chosen}
    return [section.settings for section in sections]


def read(root: Section, faults: list[str]) -> list[dict[str, Any]]:
    """Return the valid schedules. Each invalid one appends an error to `faults`."""
    found, seen = [], set[str]()
    for entry in raw_entries(root):
        section = root.child(entry, KEY[0])
        schedule: dict[str, Any] = {field: section.text(*names) for field, names in SPELLINGS.items()}
        schedule["zone"] = schedule["zone"] or "UTC"
        schedule["workspace"] = schedule["workspace"] or None
        schedule["enabled"] = section.flag("enabled", default=True)
        try:
            _check(schedule, seen)
            found.append(schedule)
        except Invalid as problem:
            faults.append(
                _("The schedule “%(id)s” cannot run. %(why)s", id=schedule["id"][:MAX_ID], why=problem.message)
            )
        seen.add(schedule["id"])
    return found


def write(
    settings: dict[str, Any], schedule_id: str | None, entry: dict[str, Any] | None, taken: Collection[str] = ()
) -> str:
    """Change, add or remove one schedule, and return its id. A new one gets none of the `taken` ids.

    Every entry's id is written explicitly, so that a change of position cannot give it another schedule's history.
    """
    listed = raw_entries(Section(settings))
    ids = [Section(each).text(*SPELLINGS["id"]) for each in listed]
    if schedule_id is None:
        words = (entry or {}).get("name") or (entry or {}).get("message") or ""
        schedule_id = first_unused(slugify(words, fallback="schedule"), {*ids, *taken}.__contains__)
    if schedule_id not in ids:
        ids.append(schedule_id)
        listed.append({"id": schedule_id})
    position = ids.index(schedule_id)
    if entry is None:
        del listed[position]
    for field, value in (entry or {}).items():
        if field != "id":
            put(listed[position], SPELLINGS.get(field, (field,)), None if value == "" else value)
    put(settings, KEY, listed or None)
    return schedule_id


def _check(schedule: dict[str, Any], seen: set[str]) -> None:
    if schedule["id"] in seen:
        raise Invalid(_("Another schedule has the same id."))
    if not _is_valid_id(schedule["id"]):
        raise Invalid(_("An id has at most %(limit)s characters, and no slash.", limit=MAX_ID))
    if not schedule["cron"]:
        raise Invalid(_("It has no “cron” that says when."))
    cron.parse(schedule["cron"], schedule["zone"])


def _is_valid_id(text: str) -> bool:
    return 0 < len(text) <= MAX_ID and "/" not in text and text.isprintable()
