import pytest
from sqlalchemy import select, update

from jobs import outbox as outbox_jobs
from jobs.net.guard import Rules
from jobs.notify import forwarding, sending
from webapp.core.inbox import inbox
from webapp.core.notify import channels, outbox
from webapp.core.notify.base import Target
from webapp.core.notify.kinds import webhook
from webapp.core.notify.outbox import OutboxMessage
from webapp.core.tools import whitelist
from webapp.infra import clock
from webapp.infra.crypto import MASK
from webapp.infra.db import store
from webapp.infra.errors import Invalid, Upstream

TOKEN = "t0ken-of-the-hook"


def send(receiver, kind, text="Hello"):
    target = Target(kind, f"{receiver.url}/{TOKEN}", "s3cret", "1")
    return sending.send(Rules(["127.0.0.1"]), target, text, pauses=(0, 0))


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("kind", "answer", "said"),
    [
        ("feishu", (200, {"code": 19021, "msg": "sign match fail"}), "sign match fail .19021"),
        ("feishu", (200, "<html>Sign in to the Wi-Fi</html>"), "Wi-Fi"),
        ("wecom", (200, {"errcode": 93000, "errmsg": "invalid webhook url"}), "invalid webhook url"),
        ("dingtalk", (200, {"message": "no code"}), "no code"),
        ("slack", (410, "channel_is_archived"), "410 channel_is_archived"),
        ("discord", (404, {"message": "Unknown Webhook"}), "Unknown Webhook"),
        ("telegram", (400, {"ok": False, "parameters": {"migrate_to_chat_id": -100}}), "new chat id, -100"),
        ("webhook", (200, {"ok": False, "why": f"no /{TOKEN} for s3cret"}), r"no /\*{4} for \*{4}"),
        ("webhook", (302, "", {"Location": "/elsewhere"}), "HTTP 302"),
    ],
)
def test_a_refusal_gives_the_services_own_words_and_is_not_repeated(core, receiver, kind, answer, said):
    receiver.answers = [answer]
    with pytest.raises(Invalid, match=said):
        send(receiver, kind)
    assert len(receiver.requests) == 1


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("kind", "first"),
    [
        ("webhook", (503, "")),
        ("feishu", (200, {"code": 11232})),
        ("dingtalk", (200, {"errcode": "130101"})),
        ("dingtalk", (200, {"errcode": 410100})),
        ("discord", (429, {"message": "Slow down", "retry_after": 0.01})),
    ],
)
def test_a_passing_failure_is_tried_again(core, receiver, kind, first):
    receiver.answers.insert(0, first)
    assert send(receiver, kind) and len(receiver.requests) == 2


@pytest.mark.sqlite_only
def test_attempts_share_an_id_are_signed_and_come_to_an_end(core, receiver):
    receiver.answers = [(500, "Oops")]
    with pytest.raises(Upstream, match="Oops"):
        send(receiver, "webhook", "天气")
    (notice_id,), last = {got.headers["webhook-id"] for got in receiver.requests}, receiver.requests[2]
    signature = webhook.sign("s3cret", notice_id, int(last.headers["webhook-timestamp"]), last.body)
    assert last.headers["webhook-signature"] == signature and "天气".encode() in last.body


@pytest.mark.sqlite_only
def test_a_failure_halfway_says_how_much_arrived(core, receiver):
    receiver.answers.append((429, "", {"Retry-After": "600"}))
    with pytest.raises(Upstream) as failure:
        send(receiver, "wecom", "word " * 500)
    assert failure.value.message.startswith("Only 1 of 2 parts") and len(receiver.requests) == 2


def test_secrets_are_sealed_and_never_follow_the_address_to_another_host(actor):
    whole = Target("dingtalk", f"https://a.example/send?access_token={TOKEN}", "s3cret")
    channel = channels.create(actor, "Team", whole)
    assert channel.masked == Target("dingtalk", f"https://a.example/{MASK}", MASK)
    assert TOKEN not in str(store.rows(select(channels.NotifyChannel.__table__)))
    assert channels.change(actor, "Team", channel.masked, "", False).target == whole
    for moved in (Target("dingtalk", "https://b.example/x", MASK), Target("dingtalk", f"https://b.example/{MASK}")):
        with pytest.raises(Invalid, match="again"):
            channels.change(actor, "Team", moved, "", False)
    with pytest.raises(Invalid, match="already"):
        channels.create(actor, " team", whole)


def test_a_private_address_needs_an_entry(actor, receiver):
    channel = channels.create(actor, "Team", Target("webhook", receiver.url))
    whitelist.remove(actor, whitelist.Category.HTTP, "127.0.0.1")
    with pytest.raises(whitelist.Refused):
        forwarding.send_once(channel.id, "Hello")
    assert not receiver.requests and "private address" in channels.get_by_name(actor.project_id, "Team").last_error


def work_off_the_outbox():
    store.execute(update(OutboxMessage).values(due_at=0))
    for message_id in outbox.list_due() * 2:
        outbox_jobs.send(message_id)


def test_an_inbox_item_reaches_its_channels_once_with_no_help_from_redis(actor, admin, receiver):
    channels.create(actor, "Team", Target("webhook", receiver.url), gets_inbox=True)
    channels.create(actor, "Quiet", Target("webhook", receiver.url))
    inbox.add(actor.project_id, "plan", "A plan waits", "/plans/1")
    inbox.add(actor.project_id, "build", "For one person", "/builds/1", user_id=admin.id)
    receiver.answers.insert(0, (429, "", {"Retry-After": "120"}))
    work_off_the_outbox()
    assert store.scalars(select(OutboxMessage.due_at))[0] > clock.now() + 60 * clock.SECOND
    assert "429" in channels.get_by_name(actor.project_id, "Team").last_error
    work_off_the_outbox()
    assert [got.json for got in receiver.requests] == [
        {"content": "Main: A plan waits\nhttp://127.0.0.1:8000/plans/1"}
    ] * 2
    assert not store.scalars(select(OutboxMessage)) and not channels.get_by_name(actor.project_id, "Team").last_error


@pytest.mark.parametrize(("status", "attempts"), [(404, 1), (500, len(outbox.BACKOFF_SECONDS) + 1)])
def test_the_outbox_gives_up(actor, receiver, status, attempts):
    channels.create(actor, "Team", Target("webhook", receiver.url), gets_inbox=True)
    inbox.add(actor.project_id, "plan", "A plan waits", "/plans/1")
    receiver.answers = [(status, "")]
    for _round in range(10):
        work_off_the_outbox()
    assert len(receiver.requests) == attempts


@pytest.mark.sqlite_only
def test_the_form_keeps_or_removes_a_secret(actor, admin_client):
    channels.create(actor, "Team chat", Target("feishu", f"https://a.example/{TOKEN}", "s3cret"))
    page, typed = f"/p/{actor.project_id}/notify/channels/Team chat", {"url": f"https://a.example/{MASK}"}
    assert TOKEN not in admin_client.get(page).text
    for more, secret in (({}, "s3cret"), ({"drop_secret": "true"}, "")):
        assert admin_client.post(page, data=typed | more).status_code == 303
        assert channels.get_by_name(actor.project_id, "Team chat").target == Target(
            "feishu", f"https://a.example/{TOKEN}", secret
        )


def test_a_run_of_failures_with_one_cause_makes_one_notice(actor, receiver, monkeypatch):
    channels.create(actor, "Team", Target("webhook", receiver.url), gets_inbox=True)
    for cause in ("No credit", "No credit", "No key", "No credit"):
        inbox.add(actor.project_id, "failure", cause, "/tasks/1")
    assert len(store.scalars(select(OutboxMessage))) == 2
    tomorrow = clock.now() + clock.DAY
    monkeypatch.setattr(clock, "now", lambda: tomorrow)
    inbox.add(actor.project_id, "failure", "No credit", "/tasks/1")
    assert len(store.scalars(select(OutboxMessage))) == 3
