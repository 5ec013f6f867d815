"""Tests of the Today page."""

from tests import news
from tests.web.client import WorkbenchClient
from tests.web.page_parser import parse_article_count


def test_any_day_can_be_shown_and_links_to_the_previous_day(read_only_user):
    client = WorkbenchClient(read_only_user)
    page = client.load_page("/", **{"from": "", "to": "2024-03-05"})
    assert page.findtext(".//h1") == "Tuesday 5 March 2024"
    previous_page = client.load_page(page.xpath("//a[@rel='prev']/@href")[0])
    assert previous_page.findtext(".//h1") == "Monday 4 March 2024"


def test_empty_workspace_shows_the_first_steps(user):
    assert "pressgauge source add" in WorkbenchClient(user).get("/").text


def test_workspace_with_only_undated_articles_explains_the_missing_digest(user):
    user.import_rows([news.make_article("crime", 1, published_at=None)])
    user.run_command("run")
    assert "No article has both a date" in WorkbenchClient(user).load_page("/").text_content()


def test_too_long_period_shows_an_error_and_keeps_the_form(read_only_user):
    response = WorkbenchClient(read_only_user).get("/", params={"from": "1024-03-01", "to": "2024-03-01"})
    assert "check the years" in response.text
    assert 'value="1024-03-01"' in response.text


def test_every_count_links_to_exactly_its_articles(user):
    """Edge cases: "university" and "universe" share a stem, an outlet has no name, a day is below the threshold."""

    def make_row(number, day, title, theme="policy"):
        row = news.make_article(theme, number, published_at=f"2024-03-{day:02}T12:00:00+00:00", url=None)
        return row | {"title": f"{title} {row['title']}", "source": ["", "one.example"][number % 2]}

    baseline_rows = [make_row(100 * day + number, day, "") for day in range(1, 16) for number in range(12)]
    burst_rows = [make_row(number, 16, "University") for number in range(1, 60, 2)]
    user.import_rows(
        [*baseline_rows, *burst_rows, make_row(71, 16, "Universe"), make_row(73, 15, "University")]
    )
    user.run_command("searches", "add", "campus", "university", "--threshold", 5)
    user.run_command("run")
    client = WorkbenchClient(user)
    day_page = client.load_page("/")
    period_page = client.load_page("/", **{"from": "2024-03-15", "to": "2024-03-16"})
    assert day_page.xpath(".//a[contains(@href, 'headline=university')]/text()") == ["30 articles"]
    assert period_page.xpath(".//a[contains(., 'matches')]/text()") == ["32 matches"]
    search_link_xpath = ".//a[contains(@href, '/search')][not(*)]"
    for link in [*day_page.xpath(search_link_xpath), *period_page.xpath(search_link_xpath)]:
        if link.text[0].isdigit():
            assert parse_article_count(client.load_page(link.get("href"))) == int(link.text.split()[0])
    (unnamed_outlet_url,) = day_page.xpath(".//a[.='(no outlet given)']/@href")
    assert parse_article_count(client.load_page(unnamed_outlet_url)) == 0
    assert parse_article_count(client.load_page(unnamed_outlet_url.replace("03-16", "03-14"))) == 6
