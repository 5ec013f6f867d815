from dataclasses import replace

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pressgauge.articles import Article
from pressgauge.store import articles
from pressgauge.store.articles import SaveCounts

ARTICLE = Article(title="Dam bursts", text="Tpyo.", url="https://a.example/1", source="a", views=5)


def test_saving_twice_adds_nothing(workspace):
    assert articles.save_articles(workspace.database, [ARTICLE]) == SaveCounts(new_count=1)
    assert articles.save_articles(workspace.database, [ARTICLE, ARTICLE]) == SaveCounts(unchanged_count=2)


def test_an_edit_adds_a_revision_and_keeps_the_old_text_and_missing_fields(workspace):
    database = workspace.database
    articles.save_articles(database, [ARTICLE])
    edited_article = replace(ARTICLE, text="Typo.", url="http://a.example/1?utm_source=x", views=None)
    assert articles.save_articles(database, [edited_article]) == SaveCounts(changed_count=1)
    assert database.fetch_rows("SELECT revision, text, views FROM articles") == [(2, "Typo.", 5)]
    assert database.fetch_rows("SELECT revision, text FROM revisions") == [(1, "Tpyo.")]


def test_a_changed_counter_adds_no_revision(workspace):
    articles.save_articles(workspace.database, [ARTICLE])
    articles.save_articles(workspace.database, [replace(ARTICLE, views=9)])
    assert workspace.database.fetch_rows("SELECT revision, views FROM articles") == [(1, 9)]


def test_a_copy_without_text_or_source_name_overwrites_neither(workspace):
    articles.save_articles(workspace.database, [replace(ARTICLE, source="A News")])
    articles.save_articles(workspace.database, [replace(ARTICLE, source="a.example", text="", views=9)])
    assert workspace.database.fetch_rows("SELECT revision, source, text, views FROM articles") == [
        (1, "A News", "Tpyo.", 9)
    ]


ARTICLE_COPIES = st.builds(
    Article,
    title=st.sampled_from(["", "Dam bursts", "Dam holds"]),
    text=st.sampled_from(["", "Water."]),
    source=st.sampled_from(["a.example", "a", "A News"]),
    url=st.just(ARTICLE.url),
    views=st.none() | st.integers(0, 2),
    section=st.none() | st.just("World"),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(ARTICLE_COPIES, min_size=2, max_size=4))
def test_copies_give_the_same_article_in_one_batch_as_in_several(workspace, copies):
    database = workspace.database
    merged_articles = []
    for batches in ([copies], [[article] for article in copies]):
        database.execute("DELETE FROM articles")
        for batch in batches:
            articles.save_articles(database, batch)
        merged_articles.append(articles.load_articles(database, [ARTICLE.id])[0].article)
    assert merged_articles[0] == merged_articles[1]


def test_a_source_name_replaces_the_host_even_if_the_url_contains_it(workspace):
    for source in ("a.example", "example"):
        articles.save_articles(workspace.database, [replace(ARTICLE, source=source)])
    assert workspace.database.fetch_column("SELECT source FROM articles") == ["example"]
