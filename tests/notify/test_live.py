import json

from playwright.sync_api import expect

from harness.api import assert_error, data
from harness.waiting import unique, until
from webapp.core.accounts.access import Actor
from webapp.core.tools import secrets


def add(project, name, url, **more):
    project.allow("http", "127.0.0.1")
    return data(project.v1.post("/notify-channels", json={"name": name, "type": "webhook", "url": url, **more}))


def test_an_agent_is_told_the_channels_and_sends_to_one(project, model, receiver):
    add(project, "First", f"{receiver.url}/first")
    add(project, "Team chat", f"{receiver.url}/team", description="For the news")
    agent, news = project.agent("notify"), unique("news")
    assert project.use(agent, "notify", content=news, channel="team CHAT") == "Sent to Team chat."
    assert project.use(agent, "notify", content=news) == "Sent to First."
    assert "- Team chat (webhook): For the news" in json.dumps(model.requests(news)[0])
    assert "- First (webhook)" in project.use(agent, "notify", content=news, channel="Nowhere")
    assert [(got.path, got.json) for got in receiver.requests] == [
        (path, {"content": news}) for path in ("/team", "/first")
    ]


def test_an_inline_channel_takes_its_address_from_a_secret(hall, project, receiver):
    project.allow("http", "127.0.0.1")
    agent = project.agent("notify", more='notify_channels: [{type: feishu, url: "${HOOK}", secret: "${SIGN}"}]')
    assert "no secret named HOOK" in project.use(agent, "notify", content="Hello")
    for name, value in {"HOOK": f"{receiver.url}/hook", "SIGN": "signing"}.items():
        hall.inside(secrets.save, Actor.system(project.id), name, value, "127.0.0.1")
    assert project.use(agent, "notify", content="Hello", channel="feishu") == "Sent to feishu."
    assert [(got.path, "sign" in got.json) for got in receiver.requests] == [("/hook", True)]


def test_a_view_sent_back_keeps_its_secrets(hall, project, receiver):
    view = add(project, "团队", f"{receiver.url}/token", secret="signing")
    assert (view["url"], view["secret"]) == (f"{receiver.url}/****", "****")
    assert data(project.v1.put("/notify-channels/团队", json=view)) == view
    assert data(project.v1.post("/notify-channels/团队/test"))["lastDeliveryAt"]
    assert [(got.path, "webhook-signature" in got.headers) for got in receiver.requests] == [("/token", True)]
    assert_error(project.v1.post("/notify-channels", json=view | {"url": receiver.url}), 400)
    assert_error(hall.main.v1.get("/notify-channels/团队"), 404)


def test_an_owner_adds_a_channel_tests_it_and_gets_the_inbox_there(page, project, receiver):
    receiver.answers.insert(0, (200, {"errcode": 310000, "errmsg": "sign not match"}))
    page.goto(project.url("notify"))
    page.get_by_role("link", name="DingTalk").click()
    page.get_by_label("Name", exact=True).fill("Team")
    page.get_by_label("Webhook address").fill(f"{receiver.url}/send?access_token=abc")
    page.get_by_label("Also send this project’s Inbox here").check()
    page.get_by_role("button", name="Save and send a test").click()
    page.get_by_role("button", name="Allow and test again").click()
    page.get_by_role("dialog").get_by_role("button", name="Allow and test again").click()
    expect(page.locator("#channels")).to_contain_text("sign not match")
    page.get_by_role("button", name="Send a test").click()
    expect(page.locator("#channels")).to_contain_text("Delivered")
    task = project.send(project.agent(provider="absent").channel, "Hello")
    until(lambda: task["task_id"] in receiver.requests[-1].json["text"]["content"])
