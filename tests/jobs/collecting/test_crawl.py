"""Tests of crawls, polls, previews and re-extraction in a workspace."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import pytest

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.servers.ports import find_free_port
from tests import news
from tests.crawler.mock_site import (
    MockResponse,
    MockSite,
    make_article_html,
    make_article_text,
    make_feed,
    make_sitemap,
)


def test_run_collects_the_requested_days_and_fetches_each_page_once(user):
    with MockSite() as site:
        for day in (4, 5, 6):
            # Short texts that share their last paragraph would be fetched again as teasers.
            text = f"{make_article_text(f'Flood day {day}')} It has now met {day} times."
            site.publish_article(f"/{day}", f"Flood day {day}", f"2024-05-0{day}T12:00:00Z", text)
        user.run_command("source", "add", site.url, "--name", "The Daily")
        user.run_command("source", "add", site.url)
        user.run_command("run", "--from", "2024-05-05", "--to", "2024-05-05")
        assert [row["title"] for row in user.run_json_lines("export")] == ["Flood day 5"]
        user.run_command("run")
        user.run_command("run")
    assert [site.requested_paths.count(f"/{day}") for day in (4, 5, 6)] == [1, 1, 1]
    assert [(source["name"], source["articles"]) for source in user.run_json("source", "list")] == [
        ("The Daily", 3)
    ]
    assert len(user.run_json("search", "floods")) == 3


def test_run_fails_only_if_every_source_fails_and_still_processes_articles(user):
    user.import_rows(news.make_articles(2))
    user.run_command("source", "add", f"http://127.0.0.1:{find_free_port()}/")
    assert "Every source failed" in user.expect_error("run")
    assert len(user.run_json("search")) == 2
    with MockSite() as site:
        user.run_command("source", "add", site.url)
        user.run_command("run")


@pytest.fixture
def site(user):
    with MockSite() as site:
        user.run_command("source", "add", site.url, "--name", "Daily")
        yield site


def run_crawl(user, period=Period()):
    with user.open_workspace() as workspace:
        return jobs.collecting.crawl.crawl_all_sources(workspace, period)


def format_time_ago(**duration):
    return (datetime.now(UTC) - timedelta(**duration)).isoformat()


def test_edit_announced_in_a_sitemap_adds_one_revision_and_keeps_the_date(user, workspace, site):
    url = site.publish_article("/a/1", "Flod", "2024-05-05T12:00:00Z")
    run_crawl(user)
    site.pages["/a/1"] = make_article_html("Flood")
    site.pages["/sitemap.xml"] = make_sitemap({f"{url}?utm_source=map": "2024-05-20T09:00:00Z"})
    assert [run_crawl(user, Period(date(2024, 5, 19))) for _ in range(2)] == [0, 0]
    assert workspace.database.fetch_rows("SELECT title, revision, published_at, date_from FROM articles") == [
        ("Flood", 2, datetime(2024, 5, 5, 12, tzinfo=UTC), "page")
    ]
    assert site.requested_paths.count("/a/1") == 2


def test_poll_collects_recent_days_and_is_rescheduled_by_item_age(user, workspace, site):
    site.publish_article("/a/old", "Old", "2017-03-01T12:00:00Z")
    for hours in (1, 2, 3, 4):
        site.publish_article(f"/a/{hours}", f"Story {hours}", format_time_ago(hours=hours))
    assert jobs.collecting.crawl.poll_due_sources(workspace) == 4
    assert "/a/old" not in site.requested_paths
    assert (
        workspace.database.fetch_value("SELECT round(extract(epoch FROM due_at - now()) / 600) FROM polls")
        == 9
    )
    site.requested_paths.clear()
    assert (jobs.collecting.crawl.poll_due_sources(workspace), site.requested_paths) == (0, [])
    assert run_crawl(user) == 1


def test_failed_page_is_retried_after_its_feed_drops_it(user, workspace, site):
    site.publish_article("/a/1", "Flood", format_time_ago(hours=1))
    article_html = site.pages["/a/1"]
    site.pages["/a/1"] = MockResponse(status=503)
    assert jobs.collecting.crawl.poll_due_sources(workspace) == 0
    site.pages |= {"/a/1": article_html, "/feed.xml": make_feed({})}
    assert run_crawl(user) == 1


def test_engagement_counters_are_refreshed_after_7_and_30_days(user, workspace, site):
    user.append_settings('rules.views = ".views"')
    site.publish_article("/a/1", "Flood", format_time_ago(hours=1))
    article_html = site.pages["/a/1"]
    views = []
    for view_count, elapsed_days in enumerate([0, 6, 1, 1, 22, 1], 1):
        site.pages["/a/1"] = article_html.replace(
            "</body>", f'<duration class="views">{view_count}</span></body>'
        )
        workspace.database.execute(
            "UPDATE articles SET published_at = published_at - %(age)s;"
            "UPDATE visits SET visited_at = visited_at - %(age)s",
            {"age": timedelta(days=elapsed_days)},
        )
        run_crawl(user)
        views += workspace.database.fetch_column("SELECT views FROM articles")
    assert views == [1, 1, 3, 3, 5, 5]


def test_reextraction_with_a_fixed_rule_recovers_pages_until_they_expire(user, workspace, site):
    user.append_settings('rules.body = ".gone"')
    site.publish_article("/a/1", "Flood", "2024-05-05T12:00:00Z")
    site.pages["/a/1"] = make_article_html("Flood")
    assert run_crawl(user) == 0
    assert user.run_json("skipped")[0]["reason"].startswith("rule ")
    user.edit_settings(".gone", "article p")
    site.requested_paths.clear()
    assert user.run_command("source", "reextract", "Daily").startswith("1 new")
    assert user.run_command("source", "reextract", "Daily").startswith("0 new, 0 changed, 1 unchanged")
    assert (site.requested_paths, user.run_json("skipped")) == ([], [])
    assert workspace.database.fetch_rows("SELECT text, date_from FROM articles") == [
        (make_article_text("Flood"), "feed")
    ]
    workspace.database.execute("UPDATE pages SET fetched_at = now() - interval '31 days'")
    run_crawl(user)
    assert "No page of Daily is stored" in user.expect_error("source", "reextract", "Daily")


def test_paused_source_is_not_crawled(user, site):
    site.publish_article("/a/1", "Flood")
    user.run_command("source", "pause", "Daily")
    assert (run_crawl(user), site.requested_paths) == (0, [])
    user.run_command("source", "resume", site.url)
    assert run_crawl(user) == 1
    assert "no source 'Dailly'" in user.expect_error("source", "pause", "Dailly")


def test_preview_shows_a_few_pages_and_stores_nothing(user, workspace, site):
    for day in range(1, 29):
        site.publish_article(f"/a/{day}", f"Day {day}", f"2024-05-{day:02}T12:00:00Z")
    del site.pages["/a/28"]
    preview = user.run_json("source", "preview", "Daily")
    assert (preview["listed"], len(preview["articles"])) == (28, 9)
    assert preview["skipped"] == [{"url": site.build_url("/a/28"), "reason": "HTTP 404"}]
    assert "2024-05-03 12:00+00:00 (from the page)" in user.run_command(
        "source", "preview", site.build_url("/a/3")
    )
    tables = ("articles", "visits", "listings", "pages")
    assert not any(workspace.database.fetch_value(f"SELECT count(*) FROM {table}") for table in tables)
    assert "HTTP 404" in user.expect_error("source", "preview", site.build_url("/nowhere"))


def test_concurrent_backfills_store_the_same_rows_as_sequential_ones(user, workspace, site):
    days = [date(2024, 5, day) for day in (4, 5, 6)]
    site.pages |= {
        f"/a/{number}": make_article_html(f"Story {number}", f"{days[number % 3]}T12:00:00Z")
        for number in range(30)
    }
    site.pages["/sitemap.xml"] = make_sitemap({site.build_url(f"/a/{number}"): None for number in range(30)})
    with ThreadPoolExecutor() as executor:
        assert list(executor.map(lambda day: run_crawl(user, Period(day, day)), days)) == [10, 10, 10]
    assert workspace.database.fetch_rows("SELECT outcome, count(*) FROM visits GROUP BY 1") == [
        ("stored", 30)
    ]


def test_run_from_a_future_day_is_rejected(user):
    user.import_rows([{"title": "Harbour opens"}])
    assert "is after" in user.expect_error("run", "--from", "2971-03-01")


def test_adding_a_source_leaves_existing_sources_unchanged(user):
    for corpus in ("news", "posts"):
        user.append_settings(
            f'[[sources]]\nname = "{corpus}"\nurl = "https://a.example/feed"\ncorpus = "{corpus}"'
        )
    user.run_command("source", "add", "https://b.example/")
    assert [source["name"] for source in user.run_json("source", "list")] == ["news", "posts", "b.example"]
