import random
from urllib.parse import parse_qs, urlsplit

import orjson
import pytest

from webapp.core.notify import kinds, targets
from webapp.core.notify.base import Notice, Target
from webapp.core.notify.kinds import webhook
from webapp.infra import clock
from webapp.infra.errors import Invalid

URL = "https://chat.example/hook?access_token=abc"


def posts(kind, text, **fields):
    chosen = kinds.get(kind)
    return [chosen.compose(Target(kind, URL, **fields), Notice("n", part)) for part in targets.split_text(chosen, text)]


def test_signatures_match_known_values(monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: 1_700_000_000 * clock.SECOND)
    (feishu,), (dingtalk,) = (posts(kind, "Hi", secret="testsecret") for kind in ("feishu", "dingtalk"))
    assert feishu.json["timestamp"] == "1700000000"
    assert feishu.json["sign"] == "AOc8oJ7//5OlQlfWC3nRL0R+IkuzcD1FKcAyibRK9Q8="
    assert parse_qs(urlsplit(dingtalk.url).query) == {
        "access_token": ["abc"],
        "timestamp": ["1700000000000"],
        "sign": ["d043yCasNZ+KC1N0lrVg+Aan0gEIKPvRfzRqMlUUwzk="],
    }
    signed = webhook.sign(
        "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, b'{"test": 2432232314}'
    )
    assert signed == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("feishu", '<at user_id="all"></at> 1 < 2', {"content": {"text": '＜at user_id="all">＜/at> 1 < 2'}}),
        ("wecom", "<@all>", {"text": {"content": "＜@all>"}}),
        ("dingtalk", "@all", {"at": {"isAtAll": False}}),
        ("slack", "<!channel> & co", {"text": "&lt;!channel&gt; &amp; co", "mrkdwn": False}),
        ("discord", "@everyone", {"allowed_mentions": {"parse": []}, "flags": 4}),
        ("discord", "[a](https://x.example/a_b) *b*", {"content": r"\[a\](https://x.example/a_b) \*b\*"}),
        ("telegram", "@boss a@b.example", {"text": "@\u2060boss a@b.example"}),
    ],
)
def test_mentions_and_markup_stay_text(kind, text, expected):
    (post,) = posts(kind, text)
    assert post.json | expected == post.json


@pytest.mark.parametrize(
    ("kind", "fits"),
    [
        ("feishu", lambda body: len(orjson.dumps(body)) <= 20_000),
        ("dingtalk", lambda body: len(orjson.dumps(body)) <= 20_000),
        ("wecom", lambda body: len(body["text"]["content"].encode()) <= 2048),
        ("discord", lambda body: len(body["content"].encode("utf-16-le")) <= 4000),
        ("telegram", lambda body: len(body["text"].encode("utf-16-le")) <= 8192),
    ],
)
def test_every_part_of_any_text_fits_the_service(kind, fits):
    chance = random.Random(4)
    for _round in range(20):
        letters = chance.sample(["a", "天", "😀", '"', "\n", " ", "*", "<@", "\x01", "\ud800"], 4)
        sent = posts(kind, "".join(chance.choices(letters, k=chance.choice([700, 5000, 30_000]))), secret="s")
        assert 1 <= len(sent) <= targets.MAX_PARTS and all(fits(post.json) for post in sent)


def test_a_long_text_is_split_between_lines_and_a_longer_one_is_marked_as_cut():
    text = "".join(f"第{number}行\n" for number in range(600))
    parts = targets.split_text(kinds.get("wecom"), text)
    assert len(parts) == 3 and "".join(parts) == text and all(part.endswith("\n") for part in parts)
    assert targets.split_text(kinds.get("wecom"), text * 9)[-1].endswith(targets.TRUNCATION_MARK)


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (Target(" Slack ", f" {URL} ", to="unused"), Target("slack", URL)),
        (Target("telegram", secret="1:a", to="5"), Target("telegram", "https://api.telegram.org", "1:a", "5")),
        (
            Target("telegram", "https://bots.example/bot1:a/sendMessage?chat_id=-7"),
            Target("telegram", "https://bots.example", "1:a", "-7"),
        ),
        (
            Target("email", "Mail.Example:465", "pw", "a@x.example; b@x.example", user="me@x.example"),
            Target(
                "email", "smtps://mail.example:465", "pw", "a@x.example, b@x.example", "me@x.example", "me@x.example"
            ),
        ),
    ],
)
def test_addresses_work_as_people_paste_them(given, stored):
    assert targets.validate(given) == stored


@pytest.mark.parametrize(
    ("given", "field"),
    [
        (Target("pigeon", URL), "type"),
        (Target("webhook", "chat.example/hook"), "url"),
        (Target("webhook", "https://[::1"), "url"),
        (Target("webhook", "https://chat.example:99999/"), "url"),
        (Target("webhook", URL, "whsec_a"), "secret"),
        (Target("telegram", secret="1:a"), "to"),
        (Target("email", "mail.example", to="a@x.example\nBcc: b@x.example", sender="a@x.example"), "to"),
        (Target("email", "mail.example", to="a@x.example"), "sender"),
    ],
)
def test_a_bad_target_is_refused_at_its_field(given, field):
    with pytest.raises(Invalid) as refusal:
        targets.validate(given)
    assert refusal.value.field == field
