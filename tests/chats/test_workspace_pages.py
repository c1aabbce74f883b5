import html
import io
import re

import pytest

from harness import seed
from webapp.core import files
from webapp.core.accounts.access import Actor
from webapp.core.chats import channels, events, memory, tasks
from webapp.core.chats.tasks import Source
from webapp.core.workspaces import intake, workspaces

once = pytest.mark.sqlite_only


@pytest.fixture
def general(project_id):
    return workspaces.get(Actor.system(project_id), workspaces.list_recent(Actor.system(project_id))[0].id)


@pytest.fixture
def at(project_id):
    return lambda path: f"/p/{project_id}/{path}"


@pytest.fixture
def chat_url(admin_client, at, general):
    """`chat_url("messages")` is one of the group chat's own addresses."""
    base = re.search(r'hx-post="([^"]+)/messages"', admin_client.get(at(f"workspaces/{general.id}")).text)[1]
    return lambda view: f"{base}/{view}"


def ask(workspace, text):
    channel = channels.group(workspace.project_id, workspace.id)
    return intake.accept(Actor.system(workspace.project_id), channel, text, source=Source.API)


def upload(name, content=b"words"):
    return io.BytesIO(content), name


def test_a_workspace_is_created_renamed_archived_and_brought_back(admin_client, project_id, at):
    page = admin_client.post(at("workspaces/new"), data={"name": "Launch"}).location
    workspace_id = page.rpartition("/")[2]

    refused = admin_client.post(f"{page}/settings", data={"name": "x" * 101, "description": "Kept as typed"})
    assert refused.status_code == 422 and "Kept as typed" in refused.text
    admin_client.post(f"{page}/settings", data={"name": "<Lift-off>", "plan_mode": "True"})
    assert workspaces.get(Actor.system(project_id), workspace_id).plan_mode is True
    assert "checked disabled" in admin_client.get(page).text

    assert "&lt;Lift-off&gt;" in admin_client.post(f"{page}/archive", follow_redirects=True).text
    assert "Lift-off" not in admin_client.get(at("workspaces")).text
    admin_client.post(f"{page}/revive")
    assert "Lift-off" in admin_client.get(at("workspaces")).text


def test_deleting_warns_of_active_tasks_and_a_revived_workspace_is_blank(admin_client, project_id, at, general):
    task, page = ask(general, "A private matter"), at(f"workspaces/{general.id}")
    assert "A private matter" in admin_client.get(page).text
    assert "1 task is still active here" in admin_client.get(f"{page}/settings").text

    admin_client.post(f"{page}/delete")

    assert tasks.reload(task.id).status == "cancelled"
    assert admin_client.get(page).status_code == 404
    revived = admin_client.post(f"{page}/revive", follow_redirects=True)
    assert revived.status_code == 200 and "A private matter" not in revived.text


def test_a_long_message_is_cut_and_can_be_read_whole(admin_client, at, general):
    ask(general, "word " * 2000 + "<the end>")
    page = admin_client.get(at(f"workspaces/{general.id}")).text

    assert "the end" not in page
    whole = admin_client.get(html.unescape(re.search(r'hx-get="([^"]+/step\?[^"]+)"', page)[1]))
    assert whole.text.strip().endswith("&lt;the end&gt;")


@once
def test_attachments_get_safe_names_that_overwrite_nothing(admin_client, project_id, general, chat_url):
    sent = [upload("报告.txt", b"one"), upload("报告.txt", b"two"), upload("../../up.txt"), upload("..")]
    assert admin_client.post(chat_url("messages"), data={"files": sent}).status_code == 204

    question = events.all_of_task(tasks.list_page(Actor.system(project_id))[0][0].id)[0]
    assert question.data["attachments"] == ["uploads/报告.txt", "uploads/报告-2.txt", "uploads/up.txt", "uploads/file"]
    assert [files.read(general.scope, path) for path in question.data["attachments"][:2]] == [b"one", b"two"]


@once
@pytest.mark.parametrize(
    ("form", "status"), [({"content": "x" * 1_000_001}, 413), ({"content": "Hi", "reply_to": "nonsense"}, 400)]
)
def test_a_refused_message_leaves_no_task_and_no_file(admin_client, project_id, general, chat_url, form, status):
    assert admin_client.post(chat_url("messages"), data={**form, "files": upload("a.txt")}).status_code == status
    assert not tasks.list_page(Actor.system(project_id))[0] and not list(files.walk(general.scope))


@once
def test_a_viewer_reads_a_chat_but_cannot_write_in_it(client_of, project_id, at, general, chat_url):
    ask(general, "For all to read")
    viewer = client_of(seed.add_user("viewer@example.com", project_id, "viewer"))

    page = viewer.get(at(f"workspaces/{general.id}")).text

    assert "For all to read" in page and "<textarea" not in page and "/stop" not in page
    assert viewer.post(chat_url("messages"), data={"content": "Hi"}).status_code == 403


@once
def test_addresses_of_one_project_open_nothing_in_another(admin_client, project_id, general, chat_url):
    other = seed.add_project("Other")
    assert admin_client.get(chat_url("older").replace(project_id, other)).status_code == 404
    assert admin_client.get(f"/p/{other}/files/{general.scope.name}").status_code == 404


@once
@pytest.mark.parametrize(("name", "shown"), [("page.html", "attachment"), ("picture.SVG", "inline")])
def test_files_are_served_in_a_sandbox(admin_client, at, general, name, shown):
    files.write(general.scope, name, b"<script>alert(1)</script>")

    with admin_client.get(at(f"files/{general.scope.name}/content?path={name}")) as response:
        assert response.headers["Content-Security-Policy"].startswith("sandbox;")
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        assert response.headers["Content-Disposition"].startswith(shown)
        assert response.data == b"<script>alert(1)</script>"


@once
def test_files_are_added_previewed_and_deleted(admin_client, at, general):
    folder = at(f"files/{general.scope.name}")
    note = upload("Note.MD", "\ufeff# Title\r\n".encode())

    assert "Note.MD" in admin_client.post(f"{folder}?path=docs", data={"files": note}, follow_redirects=True).text
    assert "<h1>Title</h1>" in admin_client.get(f"{folder}/preview?path=docs/Note.MD").text
    assert admin_client.get(f"{folder}/content?path=../other").status_code == 403

    admin_client.post(f"{folder}/delete?path=docs")
    assert "moved or deleted" in admin_client.get(f"{folder}/preview?path=docs/Note.MD").text


def test_a_memory_is_corrected_and_removed_only_in_its_own_workspace(admin_client, project_id, at, general):
    entry, page = memory.save(general.scope, "The launch is in May"), at(f"memory/{general.scope.name}")
    other = workspaces.create(Actor.system(project_id), "Other")
    assert admin_client.post(at(f"memory/{other.scope.name}/{entry.id}/remove")).status_code == 404

    refused = admin_client.post(f"{page}/{entry.id}", data={"text": " "})
    assert refused.status_code == 422 and "cannot be empty" in refused.text
    admin_client.post(f"{page}/{entry.id}", data={"text": "The launch is in June"})
    assert "in June" in admin_client.get(page).text

    admin_client.post(f"{page}/{entry.id}/remove")
    assert memory.entries(general.scope) == []
