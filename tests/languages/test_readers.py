from datetime import UTC, datetime

import pytest
from bs4 import BeautifulSoup
from sqlalchemy import select

from harness.seed import add_key, add_user
from webapp.core.accounts import members, profile, users
from webapp.core.accounts.access import Actor
from webapp.core.admin import project_creation
from webapp.core.chats import channels, tasks
from webapp.core.chats.tasks import Source
from webapp.core.notify import channels as notify_channels
from webapp.core.notify.base import Target
from webapp.core.notify.outbox import OutboxMessage
from webapp.core.workspaces import intake, workspaces
from webapp.infra import clock, cron, cron_words
from webapp.infra.db import store
from webapp.infra.text.i18n import _, translate
from webapp.views.common.rendering import formats

TOO_SLOW = {
    None: "“acme” took too long to answer.",
    "zh_Hans": "“acme”回应超时。",
    "ja": "「acme」の応答に時間がかかりすぎました。",
    "ru": "Провайдер «acme» отвечал слишком долго.",
}


def parsed(response):
    assert response.status_code == 200, response.text
    return BeautifulSoup(response.text, "lxml")


def reader(language, project_id=None, role="member"):
    user = add_user(f"{language}@example.com", project_id, role)
    profile.change_profile(user, "Reader", language, None)
    return users.get_by_email(user.email)


def failed_task(admin, project_id):
    actor = members.actor_for(admin, project_id)
    channel = channels.group(project_id, workspaces.create(actor, "Launch").id)
    advice = _("“%(name)s” took too long to answer. Try again, or pick a faster model.", name="acme")
    reason = _("%(advice)s (%(detail)s)", advice=advice, detail="100% <busy>")
    return tasks.transition(intake.accept(actor, channel, "Hello", source=Source.PAGE), tasks.Status.FAILED, reason)


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("asked", "tag", "heading"),
    [("de", "en", "Tasks"), ("zh-TW", "zh-Hans", "任务"), ("ja", "ja", "タスク"), ("ru-RU", "ru", "Задачи")],
)
def test_a_page_comes_in_the_language_of_the_browser(admin_client, project_id, asked, tag, heading):
    page = parsed(admin_client.get(f"/p/{project_id}/tasks", headers={"Accept-Language": asked}))
    assert (page.html["lang"], page.select_one("main .tabs [aria-current]").text.strip()) == (tag, heading)
    assert page.select_one("h1").text in page.select_one("nav [aria-current]").text


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ("", "content: This must be text."),
        ("zh-CN", "content：必须是文本。"),
        ("ja", "content：テキストを指定してください。"),
        ("ru", "content: Здесь нужен текст."),
    ],
)
def test_an_api_error_comes_in_the_language_asked_for_but_success_stays(client, project_id, asked, message):
    headers = {"X-API-Key": add_key(project_id), "Accept-Language": asked}
    assert (
        client.post("/api/v1/agents/assistant/invoke", json={"content": 1}, headers=headers).json["message"] == message
    )
    assert client.get("/api/v1/agents", headers=headers).json["message"] == "success"


@pytest.mark.sqlite_only
def test_the_tasks_api_answers_in_chinese_with_its_fixed_messages(client, project_id):
    def call(method, path, **body):
        return client.open(path, method=method, json=body or None, headers=headers).json

    def sign_in():
        answer = call("POST", "/openapi/auth/project-key", key=add_key(project_id))
        headers.update(
            {"Authorization": f"Bearer {answer['data']['token']}", "X-CSRF-Token": answer["data"]["csrfToken"]}
        )
        return answer["message"]

    headers, base = {"Accept-Language": "zh-CN"}, f"/openapi/projects/{project_id}"
    assert sign_in() == "认证成功"
    made = call("POST", f"{base}/workspaces", name="Support")
    workspace = made["data"]["id"]
    sent = call("POST", f"{base}/tasks", content="Hello", workspace_id=workspace, channel="work-group")
    assert (made["message"], sent["message"]) == ("工作空间已创建", "任务已派发")
    task, chat = f"{base}/tasks/{sent['data']['task_id']}", f"?channel=work-group&workspace_id={workspace}"
    readings = {
        f"{base}/tasks": "获取任务列表成功",
        task: "获取任务状态成功",
        f"{base}/channels/logs{chat}": "获取频道日志成功",
        f"{base}/plans/pending{chat}": "获取待确认计划成功",
        f"{base}/workspaces": "获取工作空间列表成功",
        f"{base}/workspaces/{workspace}": "获取工作空间详情成功",
        f"/api/projects/{project_id}/agents": "获取智能体列表成功",
    }
    assert {path: call("GET", path)["message"] for path in readings} == readings
    sign_in()
    assert call("GET", task)["message"] == "任务不属于当前密钥"
    assert call("PUT", f"{base}/workspaces/{workspace}", name="Help")["message"] == "工作空间已更新"
    assert call("DELETE", f"{base}/workspaces/{workspace}")["message"] == "工作空间已删除"


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("asked", "chat", "agent"), [("zh", "常规", "助手"), ("ja", "一般", "アシスタント"), ("ru", "Общее", "Помощник")]
)
def test_a_new_project_starts_in_the_language_of_its_maker(app, admin, client_of, asked, chat, agent):
    with app.test_request_context(headers={"Accept-Language": asked}):
        project = project_creation.create_project(admin, "Second")
    page = parsed(client_of(admin).get(f"/p/{project.id}/agents"))
    assert agent in page.main.text and chat in page.body.text


def test_a_stored_failure_reaches_each_reader_in_their_language(admin, project_id, client_of):
    task = failed_task(admin, project_id)
    for language, words in TOO_SLOW.items():
        browser = client_of(reader(language, project_id))
        for path in ("inbox", "tasks", f"tasks/{task.id}"):
            shown = parsed(browser.get(f"/p/{project_id}/{path}")).main.text
            assert words in shown and "100% <busy>" in shown, (language, path)


def test_a_channel_gets_the_inbox_in_the_language_of_an_owner(admin, project_id):
    reader("ru", project_id)
    reader("ja", project_id, "owner")
    target = Target("webhook", "http://127.0.0.1:9/never-sent")
    notify_channels.create(Actor.system(project_id), "Team", target, gets_inbox=True)
    failed_task(admin, project_id)
    assert store.first(select(OutboxMessage.text)).startswith(f"Main: タスクが失敗しました：{TOO_SLOW['ja']}")


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("asked", "zone", "expected"),
    [
        ("en", "America/New_York", ["Mar 4, 2026 3:30 PM", "3 hours ago", "1,234.5", "1.5 MB"]),
        ("zh", "Asia/Shanghai", ["2026年3月5日 04:30", "3小时前", "1,234.5", "1.5 MB"]),
        ("ja", "Asia/Tokyo", ["2026/03/05 5:30", "3 時間前", "1,234.5", "1.5 MB"]),
        ("ru", "Europe/Moscow", ["4 мар. 2026 г. 23:30", "3 часа назад", "1 234,5", "1,5 МБ"]),
    ],
)
def test_times_and_numbers_follow_the_language_and_the_zone(app, asked, zone, expected):
    with app.test_request_context(headers={"Accept-Language": asked, "Cookie": f"zone={zone}"}):
        shown = [
            formats.when(datetime(2026, 3, 4, 20, 30, tzinfo=UTC)),
            formats.when(clock.now() - 3 * 3600 * clock.SECOND, "relative"),
            app.jinja_env.filters["number"](1234.5),
            formats.size(1_500_000),
        ]
    assert [" ".join(text.split()) for text in shown] == expected


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ("zh", "每周一、周三 8:00"),
        ("ja", "毎週月曜日、水曜日 8:00"),
        ("ru", "Каждую неделю (понедельник, среда) в 8:00"),
    ],
)
def test_a_schedule_is_described_in_each_language(app, asked, words):
    with app.test_request_context(headers={"Accept-Language": asked}):
        assert translate(cron_words.describe(cron.parse("0 8 * * MON,WED"))) == words


@pytest.mark.sqlite_only
def test_russian_counts_take_their_three_forms(app):
    steps = app.jinja_env.from_string('{{ ngettext("%(num)s step", "%(num)s steps", count) }}')
    with app.test_request_context(headers={"Accept-Language": "ru"}):
        assert [steps.render(count=count) for count in (21, 3, 11)] == ["21 шаг", "3 шага", "11 шагов"]
