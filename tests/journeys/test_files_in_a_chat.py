"""Drop a spreadsheet and a PDF into a chat, ask a question, and download the file that the agent makes."""

import base64

import openpyxl
from playwright.sync_api import expect

from harness.chat import answers, box, say
from harness.keyboard import activate
from harness.model import call, script
from harness.waiting import unique
from tests.tools.test_documents import pdf, saved

HAND_OVER = """(target, [type, files]) => {
  const transfer = new DataTransfer();
  for (const [name, bytes] of files) transfer.items.add(new File([new Uint8Array(bytes)], name));
  const event = type === "drop" ? new DragEvent(type, { dataTransfer: transfer, bubbles: true, cancelable: true })
                                : new ClipboardEvent(type, { clipboardData: transfer, cancelable: true });
  target.dispatchEvent(event);
}"""
TOTALS = "Region,Short by\n北区,30\n"


def test_a_person_drops_documents_and_downloads_what_the_agent_makes_of_them(page, project):
    workbook = openpyxl.Workbook()
    workbook.active.append(["北区", 120])
    documents = [["売上 2026.xlsx", list(saved(workbook))], ["Targets.PDF", list(saved(pdf("The target is 150")))]]
    page.goto(project.url("workspaces"))
    activate(page.get_by_role("main").get_by_role("link", name="General"))
    expect(box(page)).to_be_focused()

    page.locator(".transcript").evaluate(HAND_OVER, ["drop", documents])
    box(page).evaluate(HAND_OVER, ["paste", [["pasted.txt", [65]]]])
    with page.expect_file_chooser() as choosing:
        activate(page.get_by_role("button", name="Attach files"))
    choosing.value.set_files({"name": "chosen.txt", "mimeType": "text/plain", "buffer": b"A"})
    for wrong in ("pasted.txt", "chosen.txt"):
        activate(page.locator("#attached .chip", has_text=wrong).get_by_role("button", name="Remove"))
    reading = {"calls": [call("read_file", path=f"uploads/{name}") for name, _content in documents]}
    writing = call("write_file", path="gap.csv", content=TOTALS)
    say(page, script({"calls": [*reading["calls"], writing]}, {"echo": True}, note="Did we meet the target?"))

    expect(page.locator(".question .chip")).to_have_text(["売上 2026.xlsx", "Targets.PDF"])
    expect(answers(page)).to_contain_text("北区,120")
    expect(answers(page)).to_contain_text("The target is 150")
    expect(page.locator(".file").get_by_role("cell")).to_have_text(["北区", "30"])
    with page.expect_download() as saving:
        activate(page.get_by_role("link", name="Download gap.csv"))
    assert saving.value.suggested_filename == "gap.csv"
    assert saving.value.path().read_text("utf-8-sig") == TOTALS

    activate(page.get_by_role("link", name="売上 2026.xlsx"))
    expect(page.get_by_role("columnheader")).to_have_text(["北区", "120"])


def test_a_pasted_picture_reaches_the_model_and_one_that_an_agent_makes_is_shown(page, project, model):
    agent, note = project.agent("copy_file", model="gpt-4o"), unique("note")
    page.goto(project.url(f"agents/{agent.name}/console"))
    picture = page.screenshot(clip={"x": 0, "y": 0, "width": 40, "height": 30})
    box(page).evaluate(HAND_OVER, ["paste", [["shot.png", list(picture)]]])
    say(page, script(call("copy_file", **{"from": "uploads/shot.png", "to": "copy.png"}), note=note))

    expect(page.locator(".file").get_by_role("img", name="copy.png")).to_have_js_property("naturalWidth", 40)
    assert base64.b64encode(picture).decode() in model.requests(note)[0]["body"]
