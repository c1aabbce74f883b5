import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from sqlalchemy import select, update

from harness import seed
from jobs import outbox as outbox_jobs
from jobs.messengers import telegram as worker
from webapp.core.accounts import members, profile, users
from webapp.core.builds import catalog, milestones, runs
from webapp.core.chats import tasks
from webapp.core.inbox import inbox
from webapp.core.messengers import telegram
from webapp.core.messengers.tables import TelegramLink
from webapp.core.notify import outbox
from webapp.core.notify.outbox import OutboxMessage
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.options import Option
from webapp.infra.errors import Invalid
from webapp.infra.redis import bus, job_queue

TOKEN = "123456:ABC-def_0123456789"


class BotApi(BaseHTTPRequestHandler):
    """The four methods of the Bot API that Crewhall uses."""

    def do_POST(self):
        bot = self.server
        given = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        token, method = self.path.removeprefix("/bot").split("/")
        if token != bot.token:
            return self.answer(401, ok=False, error_code=401, description="Unauthorized")
        if method == "sendMessage" and bot.refusal:
            return self.answer(bot.refusal["error_code"], ok=False, **bot.refusal)
        if method == "sendMessage":
            bot.sent.append((int(given["chat_id"]), given["text"]))
        bot.updates = [each for each in bot.updates if each["update_id"] >= given.get("offset", 0)]
        results = {
            "getMe": {"id": 123456, "is_bot": True, "username": "hall_bot"},
            "getWebhookInfo": {"url": bot.webhook},
            "getUpdates": bot.updates[: given.get("limit", 100)],
            "sendMessage": {"message_id": len(bot.sent)},
        }
        return self.answer(200, ok=True, result=results[method])

    def answer(self, status, **body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def bot(admin, monkeypatch):
    """The stand-in. The worker's side runs in this process."""
    monkeypatch.setattr(job_queue, "call", lambda _job, **fields: worker.username(**fields))
    with ThreadingHTTPServer(("127.0.0.1", 0), BotApi) as server:
        server.sent, server.updates, server.webhook, server.refusal = [], [], "", None
        server.token = TOKEN
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        telegram.set_bot(users.actor_of(admin), f" {TOKEN}\n", server.url)
        yield server
        server.shutdown()


def work():
    worker.poll()
    while due := outbox.list_due():
        outbox_jobs.send(due[-1])  # the last, so that only the outbox can be keeping the order


def press_start(bot, link, chat_id, kind="private"):
    message = {"text": f"/start {link.rpartition('=')[2]}", "chat": {"id": chat_id, "type": kind}}
    bot.updates.append({"update_id": chat_id % 1000, "message": message})
    bus.client().delete(f"{bus.PREFIX}telegram")  # the pause between two turns is over
    work()


def followed_build(admin, follower):
    listing = catalog.create(admin, "Bakery", "A site", "fullstack-builder", public=True)
    milestones.subscribe(follower, listing.build.project_id)
    return members.actor_for(admin, listing.build.project_id), listing.build


def test_a_link_works_once_and_milestones_follow_in_order(bot, admin):
    link = telegram.invite(admin)
    assert link.startswith("https://t.me/hall_bot?start=") and len(link.rpartition("=")[2]) <= 64
    press_start(bot, link, 7_000_000_001)
    assert telegram.is_linked(admin) and not bot.updates
    telegram.invite(seed.add_user("other@example.com"))  # so that the worker still listens
    press_start(bot, link, 2)
    actor, build = followed_build(admin, admin)
    tasks.transition(runs.start(actor, build), tasks.Status.FAILED, "No model")
    tasks.transition(runs.start(actor, build), tasks.Status.COMPLETED, "Done")
    work()
    news = ["“Bakery” has started.", "“Bakery” has failed.", "“Bakery” has started.", "“Bakery” has finished."]
    assert bot.sent[1:] == [(7_000_000_001, f"{text}\nhttp://127.0.0.1:8000/projects/bakery") for text in news]
    assert [
        item.title for item in reversed(store.scalars(inbox.select_rows(actor))) if item.kind == "milestone"
    ] == news


def test_each_follower_hears_in_their_chosen_language(bot, admin):
    follower = seed.add_user("follower@example.com")
    profile.change_profile(follower, "Follower", "ru", None)
    press_start(bot, telegram.invite(follower), 1)
    press_start(bot, telegram.invite(admin), 2)
    actor, build = followed_build(admin, follower)
    milestones.subscribe(admin, build.project_id)
    runs.start(actor, build)
    work()
    assert bot.sent[0][1].startswith("Аккаунт привязан.")
    news = {chat: text.splitlines()[0] for chat, text in bot.sent[2:]}
    assert news == {1: "Сборка «Bakery» началась.", 2: "“Bakery” has started."}


def test_an_expired_link_or_a_group_links_nothing(bot, admin):
    press_start(bot, link := telegram.invite(admin), -5, "group")
    store.execute(update(TelegramLink).values(code_expires_at=clock.now() - 1))
    telegram.invite(seed.add_user("other@example.com"))
    press_start(bot, link, 6)
    assert not telegram.is_linked(admin) and not bot.sent


def test_a_stranger_hears_nothing_once_the_build_is_private(bot, admin):
    stranger = seed.add_user("stranger@example.com")
    press_start(bot, telegram.invite(stranger), 3)
    actor, build = followed_build(admin, stranger)
    catalog.publish(actor, public=False, listed=False)
    runs.start(actor, build)
    work()
    assert len(bot.sent) == 1 and not store.scalars(select(inbox.InboxItem))


@pytest.mark.sqlite_only
def test_a_throttled_message_is_sent_later_and_a_refused_one_is_dropped(bot, admin):
    bot.refusal = {"error_code": 429, "description": "Too Many Requests", "parameters": {"retry_after": 40}}
    press_start(bot, telegram.invite(admin), 4)
    bot.refusal = None
    store.execute(update(OutboxMessage).values(due_at=0))
    work()
    assert len(bot.sent) == 1
    bot.refusal = {"error_code": 403, "description": "Forbidden: bot was blocked by the user"}
    runs.start(*followed_build(admin, admin))
    work()
    assert not store.scalars(select(OutboxMessage))


@pytest.mark.sqlite_only
def test_a_wrong_token_or_a_bot_in_use_is_refused_and_the_token_is_never_shown(bot, admin, admin_client):
    refused = admin_client.post("/admin/telegram", data={"secret": "1:wrong", "url": bot.url})
    assert refused.status_code == 422 and "does not know this token" in refused.text
    bot.webhook = "https://example.com/hook"
    with pytest.raises(Invalid, match="already uses this bot"):
        telegram.set_bot(users.actor_of(admin), TOKEN, bot.url)
    page = admin_client.get("/admin/telegram").text
    assert "@hall_bot" in page and TOKEN not in page + str(store.scalars(select(Option.value)))


@pytest.mark.sqlite_only
def test_the_page_leads_from_the_link_to_unlinking(bot, admin, admin_client):
    page = admin_client.post("/account/telegram", follow_redirects=True).text
    assert admin_client.get("/account/telegram/progress").status_code == 204
    press_start(bot, page.partition("https://t.me/")[2].partition('"')[0], 9)
    assert "Your account is linked" in admin_client.get("/account/telegram/progress", follow_redirects=True).text
    admin_client.post("/account/telegram/unlink")
    assert not telegram.is_linked(admin)


def test_with_a_revoked_token_both_pages_say_so_and_messages_wait_for_a_new_one(bot, admin, admin_client):
    press_start(bot, telegram.invite(admin), 4)
    bot.token, bot.sent[:] = f"{TOKEN}new", []
    runs.start(*followed_build(admin, admin))
    work()
    for path in ("/admin/telegram", "/account/telegram"):
        assert "no longer accepts" in (page := admin_client.get(path).text) and "is connected" not in page
    telegram.set_bot(users.actor_of(admin), bot.token, bot.url)
    store.execute(update(OutboxMessage).values(due_at=0))
    work()
    assert "has started" in bot.sent[0][1] and "no longer" not in admin_client.get("/admin/telegram").text
