import pytest

from webapp.infra.text.names import slugify


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("Помощник", "pomoshchnik"),
        ("Объявления", "obyavleniya"),
        ("Café Crème", "cafe-creme"),
        ("Cafe\u0301s", "cafes"),
        ("Straße Größe", "strasse-grosse"),
        ("数据分析", "shu-ju-fen-xi"),
        ("アシスタント", "ashisutanto"),
        ("🚀 Bob’s launch", "bobs-launch"),
        ("🚀 !", "fallback"),
        ("Summarise the news on example.com every single morning", "summarise-the-news-on-example-com-every"),
        ("x" * 50, "x" * 40),
    ],
)
def test_a_title_in_any_script_gives_a_readable_slug(title, slug):
    assert slugify(title, "fallback") == slug
