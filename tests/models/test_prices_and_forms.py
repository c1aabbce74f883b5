"""Prices, budgets and provider forms keep what was typed, and say what they did."""

import pytest

from harness.forms import OpenForm
from harness.hall import MODEL_KEY
from harness.waiting import unique
from webapp.core import usage
from webapp.core.providers import Registry, manage
from webapp.core.usage import budgets, prices
from webapp.infra.errors import TooMany

EDIT = "/admin/prices/edit?provider=acme&model=big"


@pytest.fixture(autouse=True)
def acme(request):
    if "admin_client" in request.fixturenames:
        changes = manage.Changes(base_url="https://api.example.com/v1", api_key="sk-one-1234", default_model="big")
        manage.create(request.getfixturevalue("actor"), "acme", changes)


def cost(project_id):
    return round(usage.spent(project_id, 0).cost, 6)


def test_a_corrected_price_also_corrects_cached_input(admin_client, project_id):
    usage.record(project_id, None, None, "acme", "big", 2_000_000, 0, 1_000_000, 400_000)
    OpenForm(admin_client, EDIT, "input").submit(input="2", output="8")
    OpenForm(admin_client, EDIT, "input").submit(input="0,2")
    assert cost(project_id) == pytest.approx(0.2 * (0.6 + 1 + 0.4 * 1.25))
    assert "Input: $2.00 → $0.20" in admin_client.get("/admin/audit").text


@pytest.mark.parametrize(
    ("typed", "stored"), [("2,5", 2.5), ("$1,200.50", 1200.5), ("０.００００２", 2e-5), ("1,500", None)]
)
def test_an_amount_is_read_as_it_was_meant_or_refused(admin_client, typed, stored):
    OpenForm(admin_client, EDIT, "input").submit(input=typed, output="1")
    assert getattr(prices.find_current("acme", "big"), "input", None) == stored


def test_a_tiny_price_is_shown_and_can_be_deleted(admin_client):
    OpenForm(admin_client, EDIT, "input").submit(input="0.00002", output="1")
    assert "$0.00002" in admin_client.get("/admin/prices").text and 'value="0.00002"' in admin_client.get(EDIT).text
    admin_client.post(EDIT.replace("edit", "delete"))
    assert prices.find_current("acme", "big") is None


def test_a_budget_needs_a_price_and_is_quoted_exactly(admin_client, actor):
    form = OpenForm(admin_client, f"/p/{actor.project_id}/usage/limits", "monthly")
    assert "have a price: big" in form.submit(monthly="0.015").text and not budgets.list_statuses(actor.project_id)
    prices.put(actor, "acme", "big", prices.Rates(input=1, output=1))
    assert form.submit().status_code == 303
    usage.record(actor.project_id, None, None, "acme", "big", 20_000, 0, 0)
    with pytest.raises(TooMany, match=r"\$0\.015\."):
        usage.check(actor.project_id, None, 0)
    assert "Monthly budget: none → $0.015" in admin_client.get("/admin/audit").text


def test_a_renamed_provider_keeps_its_prices_and_the_log_says_what_changed(admin_client, actor):
    prices.put(actor, "acme", "big", prices.Rates(input=1, output=1))
    OpenForm(admin_client, "/admin/providers/acme", "base_url").submit(name="office", api_key="sk-two-5678")
    assert Registry().default == "office" and prices.find_current("office", "big")
    log = admin_client.get("/admin/audit").text
    assert "The key was replaced." in log and "Name: acme → office" in log and "sk-two" not in log


def test_a_connected_service_takes_over_from_the_demo_under_its_hosts_name(admin_client, actor):
    manage.change(actor, "mock", manage.Changes(is_default=True))
    OpenForm(admin_client, "/admin/connect/custom", "base_url").submit(base_url="llm.example.org", untested="true")
    assert Registry().default == "llm-example-org"


def test_the_test_button_tries_what_is_typed_and_saves_nothing(hall, model):
    name, admin = unique("provider"), hall.sign_in()
    hall.main.v1.post("/providers", json={"name": name, "baseUrl": f"{model.url}/v1", "apiKey": MODEL_KEY})
    form = OpenForm(admin, f"/admin/providers/{name}", "base_url")
    refused = form.submit(test="true", api_key="bad-key", description="Typed").text
    assert "did not accept the API key" in refused and 'value="Typed"' in refused
    passed = form.submit(test="true", api_key="sk-another-9999").text
    assert "Nothing was saved" in passed and 'value="Typed"' in passed
    assert hall.main.v1.get(f"/providers/{name}").json()["data"]["apiKey"] == "****1234"
    OpenForm(admin, form.url, "base_url", passed).submit()
    assert hall.main.v1.get(f"/providers/{name}").json()["data"]["apiKey"] == "****9999"
    hall.main.v1.delete(f"/providers/{name}")
