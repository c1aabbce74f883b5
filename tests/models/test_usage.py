import csv
import dataclasses
import io
from datetime import UTC, date, datetime

import pytest

from harness.model import call, script
from harness.waiting import unique
from webapp.core import usage
from webapp.core.accounts.access import ROLE_RIGHTS, Actor, Role
from webapp.core.agents import folders, roster
from webapp.core.usage import Total, budgets, prices, reports
from webapp.core.usage.limits import DEFAULT_TASK_TOKENS
from webapp.core.usage.prices import Rates
from webapp.infra import clock
from webapp.infra.errors import Forbidden, TooMany

MILLION = 1_000_000
MARCH = date(2031, 3, 1)


@pytest.fixture
def travel(monkeypatch):
    def to(month, day, hour=12):
        moment = clock.from_datetime(datetime(2031, month, day, hour, tzinfo=UTC))
        monkeypatch.setattr(clock, "now", lambda: moment)
        return moment

    to(3, 10)
    return to


def use(actor, agent_id=None, model="m", task="t", input=MILLION, output=0, cached=0):
    usage.record(actor.project_id, agent_id, task, "p", model, input, output, cached)


def new_agent(actor, name):
    folders.save(actor, name, {"AGENT.md": f"---\nname: {name}\n---\nHelp.\n"})
    return roster.get_teammate_by_name(actor.project_id, name).id


def test_a_call_has_no_cost_until_its_model_has_a_price(actor, travel):
    use(actor, input=3 * MILLION, output=MILLION, cached=MILLION)
    assert usage.of_task("t") == Total(1, 3 * MILLION, MILLION, MILLION, unpriced=4 * MILLION, cost=0)
    assert prices.list_all() == [("p", "m", None)]
    travel(3, 12)
    prices.put(actor, "p", "m", Rates(input=2, output=10, cached=0.5))
    assert usage.of_task("t") == usage.spent(actor.project_id, 0) == Total(1, 3 * MILLION, MILLION, MILLION, 0, 14.5)


def test_a_new_price_leaves_earlier_days_alone_unless_it_is_backdated(actor, travel):
    prices.put(actor, "p", "m", Rates(input=1, output=0))
    use(actor)
    travel(3, 11)
    for dollars in (70, 7):
        prices.put(actor, "p", "m", Rates(input=dollars, output=0))
    use(actor)
    assert usage.of_task("t").cost == 8
    prices.put(actor, "p", "m", Rates(input=2, output=0, backdated=True))
    assert (usage.of_task("t").cost, usage.of_task("t").calls) == (4, 2)


def test_spending_counts_from_the_very_moment(actor, travel):
    moments = []
    for day, hour in [(9, 8), (9, 20), (10, 0), (11, 3)]:
        moments.append(travel(3, day, hour))
        use(actor)
    assert [usage.spent(actor.project_id, since).calls for since in moments] == [4, 3, 2, 1]
    assert usage.spent(actor.project_id, moments[-1] + 1) == usage.spent("another", 0) == Total()


def test_budgets_stop_calls_until_the_next_month(actor, travel):
    scout, clerk = new_agent(actor, "scout"), new_agent(actor, "clerk")
    prices.put(actor, "p", "m", Rates(input=1, output=0))
    budgets.set_for_project(actor, 2, None)
    budgets.set_for_agent(actor, "scout", 1)
    use(actor, clerk)
    usage.check(actor.project_id, scout, 0)
    use(actor, scout)
    with pytest.raises(TooMany, match=r"project has used its monthly budget of \$2.00.*Usage page"):
        usage.check(actor.project_id, clerk, 0)
    budgets.set_for_project(actor, 9, None)
    usage.check(actor.project_id, clerk, 0)
    with pytest.raises(TooMany, match="agent has used"):
        usage.check(actor.project_id, scout, 0)
    assert budgets.list_statuses(actor.project_id) == [(None, 9, 2), ("scout", 1, 1)]
    travel(4, 1, 0)
    usage.check(actor.project_id, scout, 0)


def test_the_cap_on_a_task_is_on_until_an_administrator_lifts_it(actor):
    usage.check(actor.project_id, None, DEFAULT_TASK_TOKENS - 1)
    with pytest.raises(TooMany, match="cap of 1,000,000 tokens"):
        usage.check(actor.project_id, None, DEFAULT_TASK_TOKENS)
    with pytest.raises(Forbidden):
        budgets.set_for_project(dataclasses.replace(actor, rights=ROLE_RIGHTS[Role.OWNER]), None, 0)
    budgets.set_for_project(actor, None, 0)
    usage.check(actor.project_id, None, 10**10)


def test_a_month_is_added_up_by_day_agent_and_model(actor, travel):
    scout = new_agent(actor, "scout")
    prices.put(actor, "p", "m", Rates(input=1, output=0))
    for month, day, agent, model in [(2, 28, scout, "m"), (3, 1, scout, "m"), (3, 31, None, "new"), (4, 1, None, "m")]:
        travel(month, day)
        use(actor, agent, model)
    report, priced, unpriced = (
        reports.of_month(actor, MARCH),
        Total(1, MILLION, cost=1),
        Total(1, MILLION, 0, 0, MILLION),
    )
    assert [(day.day, part) for day, part in report.days if part.calls] == [(1, priced), (31, unpriced)]
    assert report.agents == [("scout", priced), (None, unpriced)] and report.total == priced + unpriced
    assert report.models == [("p", "m", priced), ("p", "new", unpriced)]


def test_an_agents_month_counts_each_day_at_its_own_price(actor, travel):
    scout = new_agent(actor, "scout")
    for day, price in [(1, 1), (2, 2), (15, None), (31, 4)]:
        travel(3, day)
        if price:
            prices.put(actor, "p", "m", Rates(input=price, output=0))
        use(actor, scout, "m")
    assert reports.of_month(actor, MARCH).agents == [("scout", Total(4, 4 * MILLION, cost=1 + 2 + 2 + 4))]


def test_the_spreadsheet_has_each_call_once_and_no_formula(actor, travel, monkeypatch):
    monkeypatch.setattr(reports, "BATCH", 2)
    names = ["=1+1", "\t@SUM(A1)", "-2", 'a;=1,"b"\n', "模型"]
    prices.put(actor, "p", "模型", Rates(input=0.5, output=0))
    for name in names:
        use(actor, model=name)
    rows = list(csv.DictReader(io.StringIO("".join(reports.as_csv(actor, MARCH)).removeprefix("\ufeff"))))
    assert [row["model"] for row in rows] == [*(f"'{name}" for name in names[:3]), *names[3:]]
    assert [row["cost_usd"] for row in rows] == ["", "", "", "", "0.50000000"]


def test_the_pages_show_a_missing_price_and_then_the_cost(actor, admin_client):
    url = f"/p/{actor.project_id}/usage"
    assert "No model calls" in admin_client.get(url).text
    use(actor, new_agent(actor, "scout"), "<b>m")
    assert "No price set" in admin_client.get(url).text and "&lt;b&gt;m" in admin_client.get("/admin/prices").text
    edit = "/admin/prices/edit?provider=p&model=<b>m"
    assert admin_client.post(edit, data={"input": "nan", "output": "-1"}).status_code == 422
    admin_client.post(edit, data={"input": "1.5", "output": "0"})
    assert admin_client.post(f"{url}/limits", data={"monthly": "lots"}).status_code == 422
    admin_client.post(f"{url}/limits/agent", data={"agent": "scout", "agent_monthly": "1"})
    page = admin_client.get(url).text
    assert "$1.50 of $1.00" in page and "Used up" in page and "No price set" not in page and "<b>m" not in page
    assert "1.50000000" in admin_client.get(f"{url}.csv").text
    assert admin_client.get(f"{url}?month=2031-13").status_code == 400


def test_a_run_is_counted_and_stops_at_its_cap(hall, project, model):
    hall.inside(budgets.set_for_project, Actor.system(project.id), None, 200)
    note, agent = unique("spender"), project.agent("current_time")
    task = project.finish(project.send(agent.channel, script(*[call("current_time")] * 3, note=note)))
    assert task["status"] == "failed" and "cap of 200 tokens" in task["result_summary"]
    assert len(model.requests(note)) == 2 and hall.inside(usage.of_task, task["task_id"]).tokens == 240
