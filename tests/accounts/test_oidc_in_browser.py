"""Rolling single sign-on out, with a real worker, provider and browser, and through a backup."""

from playwright.sync_api import expect

from harness.seed import EMAIL
from webapp.core.accounts import identities, oidc, passwords


def open_page(browsing, hall, email=None, **options):
    page = browsing.open(hall, email, **options)
    # The provider's own page links to a style sheet and an icon, which are no part of the test.
    page.route(lambda url: not url.startswith("http://127.0.0.1:") or "favicon" in url, lambda route: route.fulfill())
    return page


def authorize(page, subject):
    page.get_by_placeholder("sub").fill(subject)
    page.get_by_role("button", name="Authorize").click()


def test_an_administrator_rolls_it_out_and_a_colleague_joins_on_a_phone(new_hall, browsing, oidc_provider, tmp_path):
    hall = new_hall().start().set_up()
    page = open_page(browsing, hall, EMAIL)
    page.goto("/admin/sign-on")
    registration = oidc_provider.register(page.get_by_label("Redirect address").input_value())
    page.get_by_label("Name", exact=True).fill("Acme ID")
    page.get_by_label("Issuer address").fill(f"{oidc_provider.url}/mistake")
    page.get_by_label("Client ID").fill(registration["client_id"])
    page.get_by_label("Client secret").fill(registration["secret"])
    page.get_by_label("E-mail domains").fill("example.org")
    page.get_by_role("combobox", name="Project").select_option(label="Main")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("There is no OpenID Connect discovery document")).to_be_visible()
    page.get_by_label("Issuer address").fill(oidc_provider.url)
    page.get_by_role("button", name="Save").click()

    page.get_by_role("button", name="Test the sign-in").click()
    authorize(page, oidc_provider.add_person(EMAIL))
    page.wait_for_url("**/admin/sign-on")
    page.get_by_role("button", name="Turn passwords off").click()
    page.get_by_role("dialog").get_by_role("button", name="Turn passwords off").click()
    expect(page.locator("#passwords")).to_contain_text("Passwords are off.")

    phone = open_page(browsing, hall, width=390)
    phone.goto("/")
    expect(phone.get_by_label("Password")).to_have_count(0)
    phone.get_by_role("button", name="Continue with Acme ID").click()
    phone.wait_for_url(f"{oidc_provider.url}/**")
    phone.go_back()
    phone.get_by_role("button", name="Continue with Acme ID").click()
    authorize(phone, oidc_provider.add_person("colleague@example.org"))
    phone.wait_for_url(hall.main.url("**"))
    phone.goto(hall.main.url("members"))
    expect(phone.get_by_role("listitem").filter(has_text="colleague@example.org")).to_contain_text("Chat user")

    hall.command("backup", tmp_path / "backup")
    restored = new_hall()
    restored.command("restore", tmp_path / "backup")
    assert restored.inside(oidc.get_provider) == hall.inside(oidc.get_provider)
    assert restored.inside(identities.count_unlinked_users) == 0 and not restored.inside(passwords.are_on)
