"""What a person does in a chat."""


def box(page):
    return page.get_by_role("textbox", name="Message", exact=True)


def say(page, text):
    box(page).fill(text)
    box(page).press("Enter")


def answers(page):
    return page.locator(".reply .outcome")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
