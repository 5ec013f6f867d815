"""The pages of categories."""

import pytest

from tests import news
from tests.features.categories.test_jobs import make_posts
from tests.web.client import INJECTION_PAYLOAD, WorkbenchClient
from tests.web.page_parser import load_linked_articles


@pytest.fixture(scope="module")
def trained_user(new_user):
    user = new_user()
    user.import_rows(news.make_articles(100))
    user.import_rows([post | {"source": INJECTION_PAYLOAD} for post in make_posts()], "--corpus", "posts")
    user.run_command("categories", "merge", INJECTION_PAYLOAD, "sport")
    user.run_command("categories", "train")
    user.run_command("rescore")
    return user


def test_each_count_and_new_word_links_to_its_posts(trained_user):
    page = WorkbenchClient(trained_user).load_page("/categories")
    (sport_card,) = page.xpath(".//section[h2 = $name]", name=INJECTION_PAYLOAD)
    result_counts = {
        link.text: len(load_linked_articles(trained_user, link.get("href")))
        for link in sport_card.xpath("a | p/a")
    }
    assert result_counts == {"4 posts": 4, "25 articles": 25, "#cupnight": 4, "golazo": 4}
    uncategorized_url = page.xpath(".//p[starts-with(., 'Without')]//@href")[0]
    assert [article.text for article in load_linked_articles(trained_user, uncategorized_url)] == [
        "Zzyzx qwfp"
    ] * 4


def test_a_category_lists_its_posts_first(trained_user):
    client = WorkbenchClient(trained_user)
    page = client.load_page(
        client.load_page("/categories").xpath(".//h2[. = $name]//@href", name=INJECTION_PAYLOAD)[0]
    )
    assert page.findtext("h1") == INJECTION_PAYLOAD
    assert not page.xpath(".//script | .//img")
    assert ["golazo" in headline for headline in page.xpath(".//ol//a/text()")] == [True] * 4 + [False] * 16
    next_page = client.load_page("/categories/posts" + page.xpath(".//a[@rel='next']/@href")[0])
    assert len(next_page.xpath(".//ol/li")) == 9


def test_without_categories_the_page_says_how_to_get_them(user):
    assert "pressgauge categories train" in WorkbenchClient(user).load_page("/categories").text_content()
