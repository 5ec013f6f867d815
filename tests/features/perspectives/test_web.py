"""The pages of a perspective and of its topics."""

import pytest

from tests.features.perspectives.test_jobs import add_science_perspective, make_article
from tests.web.client import INJECTION_PAYLOAD, WorkbenchClient
from tests.web.page_parser import load_linked_articles, parse_charts, parse_table_rows


@pytest.fixture(scope="module")
def science_user(new_user):
    """A user with the perspective `science`, whose articles have a section that contains markup, or none."""
    user = new_user()
    new_sections = {"sport": INJECTION_PAYLOAD, "policy": None, "crime": None}
    rows = [
        row | {"section": new_sections.get(row["section"], "garden")} for row in map(make_article, range(336))
    ]
    add_science_perspective(user, rows)
    return user


def test_the_index_links_to_each_section_and_issue_of_a_topic(science_user):
    client = WorkbenchClient(science_user)
    topics = science_user.run_json("perspective", "show", "science")
    index_page = client.load_page("/perspectives")
    cells = [row[1:3] for row in parse_table_rows(index_page, "index")]
    assert cells == [[str(topic["articles"]), f"{topic['share']:.1%}"] for topic in topics]
    topic_page = client.load_page(index_page.xpath(".//*[@id='index']//@href")[0])
    assert {row[0] for row in parse_table_rows(topic_page, "sections")} == {INJECTION_PAYLOAD, "(no section)"}
    assert not topic_page.xpath(".//script | .//img")
    assert sum(parse_charts(topic_page)[0]["data"][0]["values"]) == topics[0]["articles"]
    search_url = topic_page.xpath(".//a[contains(., 'export')]/@href")[0]
    assert len(load_linked_articles(science_user, search_url)) == topics[0]["articles"]
    assert parse_table_rows(topic_page, "issues")
    for row in topic_page.xpath("(.//*[@id='issues']//tr[td])[1] | .//*[@id='sections']//tr[td]"):
        filtered_page = client.load_page(row.xpath(".//@href")[0])
        assert filtered_page.get_element_by_id("articles").findtext("h2").split()[0] == row[1].text
        assert filtered_page.xpath("string(.//tr[@aria-current]/td)") == row[0].text_content()


def test_the_next_page_has_different_articles(science_user):
    client = WorkbenchClient(science_user)
    first_page = client.load_page("/perspectives/topic", name="science", topic=1)
    second_page = client.load_page("/perspectives/topic" + first_page.xpath(".//a[@rel='next']/@href")[0])
    first_urls, second_urls = (set(page.xpath(".//ol//@href")) for page in (first_page, second_page))
    assert second_urls
    assert not first_urls & second_urls


def test_empty_pages_show_a_hint(science_user, user):
    for path in ("/perspectives", "/perspectives/topic"):
        page = WorkbenchClient(science_user).load_page(
            path, name="science", topic=1, **{"from": "2030-01-01"}
        )
        assert "Widen the period" in page.text_content()
    page = WorkbenchClient(user).load_page("/perspectives")
    assert "pressgauge perspective add health" in page.text_content()
