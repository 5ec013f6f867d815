"""`pressgauge repair` and re-extraction, on rows that were stored without any comparison."""

from dataclasses import replace
from datetime import timedelta

from pressgauge.articles import FetchRecord, StoredPage
from pressgauge.crawler.compression import compress_body
from pressgauge.outcomes import Outcome, OutcomeCode
from pressgauge.store.articles import save_articles
from pressgauge.store.fetch_records import save_fetch_records
from pressgauge.store.pages import save_pages
from tests.crawler.mock_site import make_article_html, make_article_text
from tests.jobs.pipeline.test_nightly import load_indexed_documents
from tests.store.test_crawl_state import (
    NOON,
    SITE,
    SLUGS,
    list_retry_urls,
    load_texts,
    make_notice,
    make_story,
    make_text,
)


def store_unchecked(workspace, *articles):
    for article in articles:
        save_articles(workspace.database, [article])
        record = FetchRecord(article.url, "Daily", Outcome(OutcomeCode.STORED), source_url=SITE)
        save_fetch_records(workspace.database, [record], may_update_stored=True)


def store_page(workspace, article, html):
    page = StoredPage(
        "Daily", SITE, article.url, article.url, "[null, null]", None, compress_body(html.encode())
    )
    save_pages(workspace.database, {article.id: page})


def test_repair_restores_texts_drops_notices_keeps_labels_and_is_repeatable(user, workspace):
    stubbed, redirected, corrected, upgraded = map(make_story, ["a-1", "b-2", "c-3", "d-4"])
    correction = replace(corrected, text=f"{corrected.text} Corrected.")
    notices = list(map(make_notice, SLUGS))
    store_unchecked(workspace, stubbed, redirected, corrected, make_notice("d-4"), *notices)
    store_unchecked(
        workspace,
        replace(stubbed, title="Removed", text=make_text("stub", 18)),
        replace(redirected, text=corrected.text),
        correction,
        upgraded,
    )
    user.run_command("run")
    database = workspace.database
    for article in (stubbed, notices[0]):
        database.execute(
            "INSERT INTO labels (name, key, target, title, text, doc) SELECT 'x', id, 1, title, text, id "
            "FROM articles WHERE id = %s",
            [article.id],
        )

    texts = load_texts(workspace)
    listing = user.run_command("repair", "--dry-run")
    assert (listing.count("restore"), listing.count("drop a notice")) == (2, 5)
    assert user.invoke_command("repair").exit_code != 0
    assert load_texts(workspace) == texts

    assert "Repaired 7" in user.run_command("repair", "--yes")
    expected_articles = [stubbed, redirected, correction, upgraded]
    assert load_texts(workspace) == sorted(article.text for article in expected_articles)
    assert list_retry_urls(workspace) == sorted(notice.url for notice in notices)
    assert database.fetch_value("SELECT count(*) FROM labels") == 2
    assert set(load_indexed_documents(user, "articles")) == {article.id for article in expected_articles}
    assert "Nothing needs repair" in user.run_command("repair")


def test_repair_takes_the_full_text_from_a_stored_page(user, workspace):
    user.append_settings(f'[[sources]]\nname = "Daily"\nurl = "{SITE}"')
    article = make_story("flood", text="Subscribe today and read every story for one euro a month.")
    store_unchecked(workspace, article)
    store_page(workspace, article, make_article_html("Flood"))
    assert "Repaired 1" in user.run_command("repair", "--yes")
    assert load_texts(workspace) == [make_article_text("Flood")]


def test_reextraction_keeps_an_edited_articles_date_and_refuses_a_worse_copy(user, workspace):
    user.append_settings(f'[[sources]]\nname = "Daily"\nurl = "{SITE}"')
    edited, stubbed = make_story("flood", text=make_article_text("Flod")), make_story("port")
    store_unchecked(workspace, edited, stubbed)
    store_page(workspace, edited, make_article_html("Flood", (NOON + timedelta(9)).isoformat()))
    store_page(workspace, stubbed, make_article_html("Removed"))
    assert user.run_command("source", "reextract", "Daily").startswith(
        "0 new, 1 changed, 0 unchanged, 1 skipped"
    )
    assert load_texts(workspace) == sorted([make_article_text("Flood"), stubbed.text])
    assert workspace.database.fetch_column("SELECT published_at FROM articles") == [NOON, NOON]
