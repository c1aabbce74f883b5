"""The Activity area: its tabs, its filters, and who sees what there."""

from datetime import datetime

import pytest
from sqlalchemy import update

from webapp.core.admin import overview
from webapp.core.agents import folders, roster
from webapp.core.chats import channels
from webapp.core.chats.tasks import Task
from webapp.core.workspaces import sessions
from webapp.infra import clock
from webapp.infra.db import store


def titles(page):
    return [link.text.strip() for link in page.select("a.title, td a")]


def tabs(page):
    return {link.text: link["href"] for link in page.select(".tabs a")}


def test_filters_by_agent_and_person_carry_across_tabs_and_pages(work, person, read):
    sales = person("sales")
    theirs, scouts = work.by(sales), work.by(sales)
    folders.create(work.actor, "scout", {"AGENT.md": "Look around."})
    scouts.agent = roster.get_teammate_by_name(work.project_id, "scout")
    for number in range(21):
        theirs.answered(f"Errand {number}")
    for each, title in ((work, "By the administrator"), (scouts, "For the scout"), (theirs, "Wanted")):
        each.planned(title)
        each.answered(title, place=channels.console(work.project_id, each.agent.id, each.agent.name))
    sessions.open_for_user(work.actor, "assistant", "customer")

    first = read(f"tasks?agent=assistant&person={sales.id}")
    assert titles(first)[:3] == ["Wanted", "Please: Wanted", "Errand 20"]
    second = read(first.select_one("[rel=next]")["href"])
    assert titles(second) == ["Errand 2", "Errand 1", "Errand 0"]
    assert titles(plans := read(tabs(second)["Plans"])) == ["Wanted"]
    assert titles(listed := read(tabs(plans)["Sessions"])) == ["The agent's own chat"]
    assert [option.text for option in listed.select("option[selected]")] == ["Assistant", "sales", "Active"]
    assert "Nothing matches" in read("tasks?agent=nobody").text


@pytest.mark.parametrize(
    ("zone", "found"), [("Asia/Tokyo", ["09T15:00", "10T14:59"]), ("America/New_York", ["10T14:59", "10T15:00"])]
)
def test_days_are_those_of_the_readers_zone(work, read, admin_client, zone, found):
    for moment in ("09T14:59", "09T15:00", "10T14:59", "10T15:00"):
        sent = clock.from_datetime(datetime.fromisoformat(f"2024-03-{moment}Z"))
        store.execute(update(Task).filter_by(id=work.answered(moment).id).values(created_at=sent))
    admin_client.set_cookie("zone", zone)
    assert sorted(titles(read("tasks?since=2024-03-10&through=2024-03-10"))) == found
    assert len(titles(read("tasks?since=0001-01-01&through=9999-12-31"))) == 4
    for tab in ("tasks", "plans", "sessions"):
        assert "is after the end date" in read(f"{tab}?since=2024-03-11&through=2024-03-10").text


def test_personal_work_is_labelled_and_shown_and_counted_for_its_author_alone(work, person, read, client_of):
    sales = person("sales", "chatter")
    theirs = work.by(sales)
    plan = theirs.planned("My raise", theirs.personal_chat())
    for path in ("tasks", "plans", f"tasks/{plan.task_id}"):
        assert "Personal" in read(path, client_of(sales)).text
    for path in ("tasks", "plans", f"tasks?person={sales.id}", f"plans?person={sales.id}"):
        assert titles(read(path)) == []
    assert [overview.task_counts(each.actor, 0).total() for each in (theirs, work)] == [1, 0]


@pytest.mark.sqlite_only
def test_sessions_are_for_those_who_may_edit_agents(work, person, read, client_of):
    session_id = sessions.open_for_user(work.actor, "assistant", "customer")
    for role, status in (("viewer", 403), ("chatter", 403), ("member", 200)):
        client = client_of(person(role, role))
        assert ("Sessions" in tabs(read("tasks", client))) == (status == 200)
        for path in ("sessions", f"sessions/history?id={session_id}"):
            assert client.get(work.url(path)).status_code == status


@pytest.mark.sqlite_only
@pytest.mark.parametrize("query", ["person=x", f"person={2**63}", "since=yesterday", "through=2024-02-30"])
def test_a_mistyped_filter_is_refused_without_a_fault(work, admin_client, query):
    assert admin_client.get(work.url(f"tasks?{query}")).status_code == 400
