"""The digest of synthetic articles with known spikes and gaps."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from itertools import count

import pytest
import time_machine
from lxml import html

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.crawler.state import SourceReport
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.report import rendering
from tests import news
from tests.jobs.collecting.test_coverage import record_reports

NORMAL_DAY = date(2024, 3, 15)
SPIKE_DAY = date(2024, 3, 16)
MISSING_OUTLET_DAY = date(2024, 3, 17)
LOW_VOLUME_DAY = date(2024, 3, 18)  # has only three reprints of one article
REPRINTED_TEXT = (
    "A gunman opened fire at the harbour market on Saturday morning and killed four people, the police said. "
    "Detectives arrested a suspect after a chase through the old town, and nine wounded victims were taken to "
    "hospital. The mayor called the attack a murder without parallel and asked residents to stay indoors."
)


@pytest.fixture(scope="module")
def analyst(new_user):
    """A user with a saved search and with scored articles from 1 to 18 March."""
    numbers = count()

    def make_rows(day, theme, row_count, **columns):
        published_at = f"{day}T12:00:00+00:00"
        return [
            news.make_article(theme, next(numbers), published_at=published_at, **columns)
            for _ in range(row_count)
        ]

    days = [date(2024, 3, day) for day in range(1, 18)]
    articles = [
        row
        for day in days
        for theme in news.THEME_WORDS["en"]
        if (day, theme) != (MISSING_OUTLET_DAY, "policy")
        for row in make_rows(day, theme, 8)
    ]
    for outlet in ("grim.example", "merry.example"):
        for row in make_rows(SPIKE_DAY, "crime", 20, source=outlet):
            articles.append(row | {"title": f"Harbour siege {row['title']}"})
    for outlet in ("grim.example", "merry.example", "civic.example"):
        title = f"Four killed, says {outlet}"
        articles += make_rows(LOW_VOLUME_DAY, "crime", 1, source=outlet, title=title, text=REPRINTED_TEXT)
    user = new_user()
    user.import_rows(articles)
    user.run_command("searches", "add", "harbour", "harbour AND siege")
    user.run_command("run")
    return user


def compute_digest(user, day):
    with user.open_workspace() as workspace:
        return jobs.digest.composing.compute_digest(workspace, Period(last=day))


def get_changes_by_section(digest):
    return {section.title: section.changes for section in digest.sections}


def get_gap_causes(digest):
    return {gap.subject: gap.cause for gap in digest.gaps}


def test_a_normal_day_has_no_gaps_alerts_or_changes(analyst):
    digest = compute_digest(analyst, NORMAL_DAY)
    assert (digest.articles.count, digest.baseline_article_count, digest.outlet_count) == (32, 32, 3)
    assert not any([digest.gaps, digest.alerts, *get_changes_by_section(digest).values()])
    scores = [article.score for article in digest.rankings[0].top_articles]
    with analyst.open_workspace() as workspace:
        page = jobs.results.reading.search_articles(workspace, digest.articles.selection, limit=len(scores))
    assert scores == [result.scores["acute_negativity"] for result in page.results]


def test_a_spike_is_reported_by_word_search_score_topic_and_outlet(analyst):
    changes = get_changes_by_section(compute_digest(analyst, SPIKE_DAY))
    spike_counts = {(spike.label, spike.kind): spike.articles.count for spike in changes["Spikes"]}
    (word_spike,) = (
        spike for spike in changes["Spikes"] if spike.kind.startswith("in headlines, with siege")
    )
    assert (word_spike.label, word_spike.articles.count) == ("harbour", 40)
    assert spike_counts["harbour", "saved search"] == 40
    assert ("negativity", "high scores") in spike_counts
    assert changes["Rising topics"]
    assert all("/crime/" in change.example.url for change in changes["Rising topics"])
    assert [change.label for change in changes["Outlets that moved"]] == ["merry.example"]


def test_every_count_equals_the_number_of_articles_in_its_selection(analyst):
    digest = compute_digest(analyst, SPIKE_DAY)
    linked_counts = [
        digest.articles,
        digest.rankings[0].high_articles,
        digest.alerts[0].matches,
        digest.volume_bars[0].articles,
        *(change.articles for section in digest.sections for change in section.changes),
    ]
    with analyst.open_workspace() as workspace:
        for linked_count in linked_counts:
            search_results = jobs.results.reading.search_articles(workspace, linked_count.selection)
            assert search_results.total_count == linked_count.count
    body = rendering.render_body(
        digest, build_selection_url=lambda selection: f"/articles?q={selection.query}"
    )
    assert html.fromstring(body).xpath("//a[@href='/articles?q=harbour AND siege'][.='40 matches']")


def test_reprints_are_collapsed_into_one_article(analyst):
    (article,) = compute_digest(analyst, LOW_VOLUME_DAY).rankings[0].top_articles
    outlets = sorted([article.outlet, *article.reprint_outlets])
    assert outlets == ["civic.example", "grim.example", "merry.example"]


def test_missing_articles_are_a_gap_that_is_rendered_first(analyst):
    outlet_causes = get_gap_causes(compute_digest(analyst, MISSING_OUTLET_DAY))
    assert outlet_causes == {"civic.example": "no article, against 8 as a rule"}
    corpus_causes = get_gap_causes(compute_digest(analyst, LOW_VOLUME_DAY))
    assert corpus_causes == {"All outlets": "only 3 articles, against 32 as a rule"}
    empty_digest = compute_digest(analyst, date(2024, 3, 19))
    assert get_gap_causes(empty_digest) == {"All outlets": "no article on 19 Mar"}
    assert rendering.format_subject(empty_digest).endswith("incomplete")
    assert rendering.render_summary(empty_digest).startswith("INCOMPLETE")
    page = rendering.render_page(empty_digest)
    assert page.index("is incomplete") < page.index("0 articles")


def test_the_baseline_of_a_period_is_the_previous_period(analyst):
    digest = analyst.run_json("digest", "--from", "2024-03-08", "--to", "2024-03-14")
    assert digest["before"] == {"first": "2024-03-01", "last": "2024-03-07"}
    assert (digest["articles"]["count"], digest["usual_articles"], digest["version"]) == (224, 224, 1)


def test_the_command_defaults_to_the_last_day_with_articles(analyst, tmp_path):
    assert "Monday 18 March 2024: 3 articles" in analyst.run_command("digest", "-o", tmp_path / "digest.html")
    page = html.parse(tmp_path / "digest.html")
    assert "Scoring version 1" in page.getroot().text_content()
    assert not page.xpath("//script | //link | //*[@src]")


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        (["--send"], "notify_urls"),
        (["--corpus", "nope"], "no dated article"),
        (["--from", "0001-01-01"], "check the years"),
        (["--to", "9999-12-31"], "check the years"),
    ],
)
def test_invalid_options_give_a_one_line_error(analyst, options, expected_message):
    assert expected_message in analyst.expect_error("digest", *options)


def test_failed_sources_and_unscored_articles_are_gaps_only_on_the_affected_day(user):
    now = datetime.now(UTC)
    yesterday = now.date() - timedelta(days=1)
    two_days_ago = yesterday - timedelta(days=1)
    user.import_rows(
        [
            news.make_article("crime", day.day, published_at=f"{day}T12:00:00Z")
            for day in (two_days_ago, yesterday)
        ]
    )
    user.run_command("rescore")
    user.import_rows([news.make_article("sport", 50, published_at=f"{yesterday}T13:00:00Z")])
    source_names = ("blocked", "stalled", "truncated", "healthy")
    for name in source_names:
        user.append_settings(f'[[sources]]\nname = "{name}"\nurl = "https://{name}.example/"')

    with user.open_workspace() as workspace:
        blocked, _, truncated, healthy = sources = workspace.settings.sources
        with time_machine.travel(now - timedelta(days=1)):
            record_reports(workspace, [SourceReport(source, 5, {}, None) for source in sources])
        missed_days = {yesterday: Outcome(OutcomeCode.LISTING_TOO_SHORT)}
        reports = [
            SourceReport(blocked, 0, {}, "HTTP 403", is_blocked=True),
            SourceReport(truncated, 5, {}, None, missed_days=missed_days),
            SourceReport(healthy, 5, {}, None),
        ]
        record_reports(workspace, reports)
    causes = get_gap_causes(compute_digest(user, yesterday))
    assert causes.keys() == {"Scoring", "blocked", "stalled", "truncated"}
    assert causes["blocked"] == f"missing on {yesterday}: HTTP 403"
    assert causes["stalled"].endswith("no nightly crawl since the day ended")
    complete_digest = compute_digest(user, two_days_ago)
    assert get_gap_causes(complete_digest) == {}
    assert "No gap in collection" in rendering.render_page(complete_digest)


def test_days_before_the_record_began_are_neither_gaps_nor_confirmed(user):
    user.import_rows([news.make_article("crime", 1, published_at=f"{NORMAL_DAY}T12:00:00Z")])
    user.run_command("rescore")
    user.run_command("source", "add", "https://daily.example/")
    digest = compute_digest(user, NORMAL_DAY)
    assert "daily.example" not in get_gap_causes(digest)
    page = rendering.render_page(replace(digest, gaps=[]))
    assert "No gap" not in page
    assert "not confirmed for 1 source" in page


def test_a_new_outlet_causes_no_spike_or_rising_topic(user):
    def make_rows(day, theme, row_count, source):
        published_at = f"2024-03-{day:02}T12:00:00Z"
        return [
            news.make_article(theme, 100 * day + index, published_at=published_at, source=source)
            for index in range(row_count)
        ]

    established_rows = [
        row
        for day in range(1, 12)
        for theme in ("sport", "garden")
        for row in make_rows(day, theme, 15, "old")
    ]
    user.import_rows(established_rows + make_rows(10, "crime", 40, "new") + make_rows(11, "crime", 40, "new"))
    user.run_command("run")
    for day in (10, 11):
        digest = compute_digest(user, date(2024, 3, day))
        assert (digest.articles.count, digest.outlet_count) == (70, 2)
        changes = get_changes_by_section(digest)
        assert not changes["Spikes"] + changes["Rising topics"]
