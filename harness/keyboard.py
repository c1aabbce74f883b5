"""Using a page without a mouse. A control that Tab never reaches fails the test."""

from playwright.sync_api import expect

MAX_TABS = 150
# A group of radio buttons is one stop.
_HAS_FOCUS = """(control) => control === document.activeElement
  || (control.type === "radio" && control.name === document.activeElement.name)"""


def tab_to(control):
    expect(control).to_be_visible()
    control.page.wait_for_load_state("domcontentloaded")
    handle = control.element_handle()
    for _tab in range(MAX_TABS):
        if handle.evaluate(_HAS_FOCUS):
            return control.page.keyboard
        control.page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {control}")


def activate(control):
    tab_to(control)
    control.press("Enter")


def enter(field, text):
    keyboard = tab_to(field)
    keyboard.press("ControlOrMeta+A")
    keyboard.insert_text(text)


def pick(radio):
    keyboard = tab_to(radio)
    for _option in range(10):
        if not radio.is_checked():
            keyboard.press("ArrowDown")
    expect(radio).to_be_checked()
