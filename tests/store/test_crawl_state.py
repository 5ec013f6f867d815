"""What saving crawled pages decides: revisions and worse copies, notices, aliases and retries."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from pressgauge.articles import Article, FetchRecord, StoredPage
from pressgauge.jobs.preprocessing.reprints import REPRINT_LOCK
from pressgauge.jobs.scoring.versions import MODEL_BUILD_LOCK
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.store import removal
from pressgauge.store.articles import save_articles
from pressgauge.store.crawl_state import PostgresCrawlState

SITE = "https://daily.example"
NOON = datetime(2024, 5, 5, 12, tzinfo=UTC)
STORED, NOTICE, WORSE = OutcomeCode.STORED, OutcomeCode.SITE_NOTICE, OutcomeCode.WORSE_COPY
SLUGS = ["flood-hits-town", "mayor-resigns", "bridge-reopens", "school-closes", "port-expands"]


def make_text(seed, word_count=300):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(word_count))


def make_story(slug, **values):
    title = slug.replace("-", " ").capitalize()
    story = Article(title, make_text(slug), f"{SITE}/news/{slug}", "Daily", NOON, date_from="page")
    return replace(story, **values)


def make_notice(slug, **values):
    notice = make_story(slug, title="Скоро вернёмся", text=make_text("notice", 400), date_from="feed")
    return replace(notice, **values)


def save_pages(workspace, *pages):
    """Save `pages`, each an article or (requested URL, article), and return the outcome code by requested URL."""
    requests = [page if isinstance(page, tuple) else (page.url, page) for page in pages]
    records = [
        FetchRecord(
            url,
            "Daily",
            Outcome(STORED),
            article.published_at and article.published_at.date(),
            should_retry=article.is_teaser,
            source_url=SITE,
            article_url=None if url == article.url else article.url,
        )
        for requested_url, article in requests
        for url in dict.fromkeys([article.url, requested_url])
    ]
    stored_pages = [
        StoredPage("Daily", SITE, article.url, url, "[]", None, article.text.encode())
        for url, article in requests
    ]
    state = PostgresCrawlState(workspace.database)
    saved = state.save_batch([article for _, article in requests], records, stored_pages)
    return {record.url: record.outcome.code for record in saved.fetch_records}


def load_texts(workspace):
    return sorted(workspace.database.fetch_column("SELECT text FROM articles"))


def list_retry_urls(workspace):
    return sorted(PostgresCrawlState(workspace.database).list_retry_urls(SITE))


STORY = make_story(SLUGS[0], views=1)


@pytest.mark.parametrize(
    "changes",
    [
        {"title": "Removed", "text": make_text("stub", 18), "published_at": NOON + timedelta(7)},
        {"text": STORY.text[:400]},
        {"text": STORY.text[:1500], "is_teaser": True},
        {"title": "Your privacy", "text": make_text("consent", 900)},
    ],
    ids=["stub", "excerpt", "teaser", "long unrelated text"],
)
def test_worse_copy_updates_only_the_counters_and_is_listed(user, workspace, changes):
    save_pages(workspace, STORY)
    assert save_pages(workspace, replace(STORY, views=9, **changes)) == {STORY.url: WORSE}
    database = workspace.database
    assert database.fetch_rows("SELECT title, text, revision, views, published_at FROM articles") == [
        (STORY.title, STORY.text, 1, 9, NOON)
    ]
    assert bytes(database.fetch_value("SELECT packed FROM pages")) == STORY.text.encode()
    assert PostgresCrawlState(database).load_fetch_records([STORY.url])[STORY.url].is_stored
    assert [row["reason"] for row in user.run_json("skipped")] == [WORSE]
    save_pages(workspace, STORY)
    assert user.run_json("skipped") == []


def test_full_text_replaces_a_teaser_and_a_correction_keeps_the_date(workspace):
    corrected = replace(STORY, text=STORY.text[:-200] + " Corrected.", published_at=NOON + timedelta(3))
    for copy in (replace(STORY, text=make_text("offer", 30)), STORY, corrected):
        assert save_pages(workspace, copy) == {STORY.url: STORED}
    assert workspace.database.fetch_rows("SELECT text, revision, published_at FROM articles") == [
        (corrected.text, 3, NOON)
    ]


@pytest.mark.parametrize("is_target_stored", [False, True])
def test_url_that_redirects_to_another_story_keeps_its_text(workspace, is_target_stored):
    other_story = make_story(SLUGS[1], views=500)
    stories = [STORY, other_story][: 1 + is_target_stored]
    save_pages(workspace, *stories)
    assert save_pages(workspace, (STORY.url, other_story)) == {STORY.url: WORSE}
    assert load_texts(workspace) == sorted(story.text for story in stories)
    assert workspace.database.fetch_value("SELECT views FROM articles WHERE id = %s", [STORY.id]) == 1


def test_reused_url_gives_a_new_article_and_the_old_one_stays(user, workspace):
    stories = [
        make_story(slug, url=f"{SITE}/live", published_at=NOON + timedelta(index))
        for index, slug in enumerate(SLUGS[:3])
    ]
    for story in [*stories, stories[-1]]:
        assert save_pages(workspace, story) == {story.url: STORED}
    assert load_texts(workspace) == sorted(story.text for story in stories)
    assert user.run_json("show", f"{SITE}/live")["article"]["text"] == stories[-1].text
    assert user.run_json("show", stories[0].id)["article"]["text"] == stories[0].text
    user.run_command("export", "-o", path := user.directory / "all.jsonl")
    assert "0 new" in user.run_command("import", path)
    assert workspace.database.fetch_column("SELECT revision FROM articles") == [1, 1, 1]


@pytest.mark.parametrize("batch_size", [1, 5])
@pytest.mark.parametrize(
    "make_page",
    [
        make_notice,
        lambda slug: make_notice(slug, published_at=None, date_from=None),
        lambda slug: make_notice(slug, date_from="page"),
        lambda slug: make_notice(slug, published_at=NOON + timedelta(SLUGS.index(slug))),
        lambda slug: make_story(slug, text=make_text("offer", 40)),
        lambda slug: (make_story(slug).url, make_notice(slug, url=f"{SITE}/consent?next={slug}")),
        lambda slug: (
            make_story(slug).url,
            make_notice(slug, url=f"{SITE}/wall", text=f"{STORY.text} {slug}"),
        ),
    ],
    ids=["feed date", "undated", "page date", "one a day", "own headlines", "redirect", "varying text"],
)
def test_notice_is_withdrawn_and_remembered_and_the_articles_come_later(workspace, make_page, batch_size):
    for start in range(0, len(SLUGS), batch_size):
        save_pages(workspace, *map(make_page, SLUGS[start : start + batch_size]))
    stories = list(map(make_story, SLUGS))
    assert load_texts(workspace) == []
    assert list_retry_urls(workspace) == sorted(story.url for story in stories)
    assert not workspace.database.fetch_value("SELECT count(*) FROM pages")

    save_pages(workspace, *stories[1:])
    assert save_pages(workspace, make_page(SLUGS[0])) == {STORY.url: NOTICE}
    save_pages(workspace, stories[0])
    assert (load_texts(workspace), list_retry_urls(workspace)) == (
        sorted(story.text for story in stories),
        [],
    )


@pytest.mark.parametrize("is_redirect", [False, True])
def test_real_article_that_stands_in_for_other_pages_stays(workspace, is_redirect):
    save_pages(workspace, STORY)
    urls = [make_story(slug).url for slug in SLUGS[1:]]
    for url in [*urls, urls[0]]:
        save_pages(workspace, (url, STORY) if is_redirect else replace(STORY, url=url))
    assert save_pages(workspace, STORY) == {STORY.url: STORED}
    assert (load_texts(workspace), list_retry_urls(workspace)) == ([STORY.text], sorted(urls))


@pytest.mark.parametrize(("path", "date_from"), [("/a/{}", "page"), ("/flood-hits-town-{}", "feed")])
def test_recurring_brief_is_stored_every_day(workspace, path, date_from):
    for index in range(6):
        url = SITE + path.format(index)
        save_pages(
            workspace, replace(STORY, url=url, published_at=NOON + timedelta(index), date_from=date_from)
        )
    assert load_texts(workspace) == [STORY.text] * 6


MOVED_PAGES = {
    "path": replace(STORY, url=f"{SITE}/story/{SLUGS[0]}"),
    "host": replace(STORY, url=f"https://new.example/news/{SLUGS[0]}"),
    "slug": replace(STORY, url=f"{SITE}/?p=17"),
    "session": replace(STORY, url=f"{STORY.url};jsessionid=A1B2C3", text=f"{STORY.text} More."),
    "edited": replace(STORY, url=f"{SITE}/story/{SLUGS[0]}.html", text=f"{STORY.text} More."),
    "redirect": (STORY.url, replace(STORY, url=f"{SITE}/s/17", text=f"{STORY.text} More.")),
}


@pytest.mark.parametrize("move", MOVED_PAGES)
def test_moved_article_keeps_its_id_and_stays_removed(user, workspace, move):
    page = MOVED_PAGES[move]
    new_url = page[1].url if isinstance(page, tuple) else page.url
    database = workspace.database
    save_articles(database, [STORY])
    assert save_pages(workspace, page)[new_url] is STORED
    assert database.fetch_column("SELECT id FROM articles") == [STORY.id]
    assert user.run_json("show", new_url)["article"]["id"] == STORY.id

    user.run_command("remove", new_url, "--yes")
    for later_page in MOVED_PAGES.values():
        assert set(save_pages(workspace, later_page).values()) == {OutcomeCode.REMOVED}
    for table in ("articles", "aliases", "pages", "visits", "removed", "skips"):
        assert not database.fetch_value(f"SELECT count(*) FROM {table} t WHERE t::text ~* 'flood|/s/17|p=17'")
    user.run_command("remove", new_url, "--undo")
    assert not database.fetch_value("SELECT (SELECT count(*) FROM removed) + (SELECT count(*) FROM visits)")


def test_new_headline_and_slug_give_a_revision(workspace):
    save_pages(workspace, STORY)
    save_pages(workspace, make_story("river-bursts-banks", text=STORY.text))
    assert workspace.database.fetch_rows("SELECT id, title FROM articles") == [
        (STORY.id, "River bursts banks")
    ]


def test_reprints_by_other_outlets_stay_separate(workspace):
    save_pages(workspace, *(replace(STORY, url=f"https://{name}.example/1", source=name) for name in "abcde"))
    assert len(load_texts(workspace)) == 5


def test_failed_url_is_offered_until_it_has_failed_often_and_for_a_month(workspace):
    state = PostgresCrawlState(workspace.database)
    record = FetchRecord(STORY.url, "Daily", Outcome(OutcomeCode.TIMEOUT), should_retry=True, source_url=SITE)
    offered = []
    for elapsed_days, attempt_count in [(20, 20), (11, 0)]:
        for _ in range(attempt_count):
            state.save_batch([], [record], [])
        workspace.database.execute("UPDATE visits SET failed_since = failed_since - %s", [elapsed_days])
        offered.append(list_retry_urls(workspace))
    assert offered == [[STORY.url], []]
    workspace.database.execute("UPDATE visits SET failure_count = 1")
    assert list_retry_urls(workspace) == [STORY.url]


@pytest.mark.parametrize("is_footer", [False, True])
def test_short_texts_that_end_in_one_offer_are_retried_until_the_full_text_comes(workspace, is_footer):
    offer = make_text("offer", 20)
    save_pages(workspace, replace(STORY, text=f"{STORY.text}\n{offer}") if is_footer else STORY)
    stories = list(map(make_story, SLUGS[1:]))
    for story in stories:
        save_pages(workspace, replace(story, text=f"{story.text[:300]}\n{offer}"))
    assert list_retry_urls(workspace) == ([] if is_footer else sorted(story.url for story in stories))
    last_teaser = replace(stories[0], text=f"{stories[0].text[:300]}\n{offer}")
    save_pages(workspace, *stories[1:], last_teaser)
    workspace.database.execute("UPDATE visits SET visited_at = visited_at - interval '1 day'")
    assert list_retry_urls(workspace) == ([] if is_footer else [last_teaser.url])
    save_pages(workspace, stories[0])
    assert list_retry_urls(workspace) == []
    assert {story.text for story in stories} < set(load_texts(workspace))


def test_teaser_behind_a_permanent_paywall_is_retried_at_growing_intervals(workspace):
    teaser = replace(STORY, is_teaser=True)
    save_pages(workspace, teaser)
    retry_days = []
    for day in range(1, 60):
        workspace.database.execute(
            "UPDATE visits SET visited_at = visited_at - interval '1 day', failed_since = failed_since - 1"
        )
        if list_retry_urls(workspace):
            retry_days.append(day)
            save_pages(workspace, teaser)
    assert retry_days == [1, 2, 3, 4, 5, 6, 7, 10, 15, 22]


def test_another_story_in_a_script_without_spaces_is_a_worse_copy(workspace):
    thai_letters = [chr(code) for code in range(0x0E01, 0x0E0D)]
    title, text, other_title, other_text = (
        "".join(random.Random(seed).choices(thai_letters, k=length))
        for seed, length in enumerate([60, 2000] * 2)
    )
    save_pages(workspace, replace(STORY, title=title, text=text))
    assert save_pages(workspace, replace(STORY, title=other_title, text=other_text)) == {STORY.url: WORSE}
    assert save_pages(workspace, replace(STORY, title=other_title, text=text[7:])) == {STORY.url: STORED}


def test_withdrawal_takes_the_locks_that_removal_takes():
    assert removal.DELETION_LOCKS == (MODEL_BUILD_LOCK, REPRINT_LOCK)
