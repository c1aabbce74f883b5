"""A secret is hidden in every spelling of an echo, and ordinary text stays as it is."""

import html
import json
import random
from urllib.parse import quote, quote_plus

import pytest

from webapp.core import files
from webapp.core.tools import secrets
from webapp.infra.text import masking

ESCAPES = (
    str,
    html.escape,
    quote_plus,
    lambda text: quote(quote(text, ""), ""),
    lambda text: json.dumps(text)[1:-1].replace("/", r"\/"),
    lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    lambda text: text.replace("+", r"\u002B").replace("=", r"\u003d"),
    lambda text: "".join(each if each.isalnum() else f"&#x{ord(each):X};" for each in text),
)


def test_an_echo_is_masked_however_it_is_escaped_or_cut():
    rng = random.Random(7)
    made = ("k3Y9aQ" + "".join(rng.choices("ab1+/=&<>\"' é密😀", k=12)) + "z" for _value in range(60))
    for value in ("q8Zk+3Lm==", "a&b<c", "open sesame", *made):
        for escape in ESCAPES:
            assert masking.mask_echo(f"got [{escape(value)}]", [value], "X") == "got [X]", escape(value)
            if masking.is_distinctive(value):
                content = f"é {escape(value)} é".encode()
                cut = rng.randrange(len(content))
                assert b"".join(masking.Masker({value: "X"}).stream([content[:cut], content[cut:]])).decode() == "é X é"


@pytest.mark.parametrize("value", ["2024", "password", "us-east-1", "2024-01-31", "production"])
def test_an_ordinary_value_is_masked_only_in_the_answer_to_a_request_that_carried_it(bench, site, value):
    bench.allow("http", site.host)
    secrets.save(bench.actor, "ID", value, site.host)
    text = f"Invoices for {value}: 1{value}5.00"
    site.pages["/"] = text.encode()
    vault = secrets.Vault(bench.actor.project_id)
    assert vault.mask(text) == bench.http_get(url=site.url).text == text
    assert bench.http_get(url=site.url + "/?id=${ID}").text == f"Invoices for ${{ID}}: 1{value}5.00"
    bench.download_file(url=site.url + "/?id=${ID}", path="invoices.csv")
    assert files.read(bench.scope, "invoices.csv").decode() == bench.read_file(path="invoices.csv").text == text


def test_a_variable_is_secret_by_whole_words_of_its_name():
    secret = ["API_KEY", "apiKey", "Authorization", "DB_PASSWORD", "GITHUB_TOKEN", "X-Auth", "PGPASSWORD"]
    assert list(filter(masking.names_secret, [*secret, "AUTHOR", "KEYBOARD", "PASSENGERS", "TOKENIZER"])) == secret
