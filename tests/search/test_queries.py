"""Searches against a real server: query syntax, inflections in several languages, paging and daily counts."""

from datetime import date

import pytest

from pressgauge import jobs
from pressgauge.results import DailyMatchCount, Selection
from tests import news

LANGUAGES_AND_TITLES_BY_ID = {
    "flood": ("en", "Children fled as the government's dams failed"),
    "vote": ("en", "Prime minister wins the anti-corruption vote"),
    "ru": ("ru", "Дети остались без отца"),
    "kk": ("kk", "Мектептерде жаңа сабақтар басталды"),
    "ko": ("ko", "경찰이 용의자를 체포했다"),
    "th": ("th", "ตำรวจจับกุมผู้ต้องสงสัยในกรุงเทพ"),
}


@pytest.fixture(scope="module")
def multilingual_user(new_user):
    """A user with the titled articles, two reprints of one text, and a saved search."""
    user = new_user()
    user.append_settings("[searches.dams]\nquery = 'dam OR vote'")
    rows = [
        {"id": id, "language": language, "title": title, "source": "BBC News", "views": 10 * number}
        | {"published_at": f"2024-03-0{1 + number // 2}"}
        for number, (id, (language, title)) in enumerate(LANGUAGES_AND_TITLES_BY_ID.items())
    ]
    reprint = {
        "language": "en",
        "text": " ".join(news.make_article("space", number)["text"] for number in range(4)),
    }
    user.import_rows(
        rows + [reprint | {"id": name, "source": name, "published_at": "2024-03-05"} for name in "ab"]
    )
    user.run_command("run")
    return user


@pytest.fixture(scope="module")
def multilingual_workspace(multilingual_user):
    with multilingual_user.open_workspace() as workspace:
        yield workspace


@pytest.mark.parametrize(
    ("query", "expected_ids"),
    [
        ("child flees", "flood"),
        ("governm*", "flood"),
        ("dam –#ad", "flood"),
        ("(dam OR vote) –minister", "flood"),
        ("anti-corr*", "vote"),
        ('"prime ministers"', "vote"),
        ('"minister prime"', ""),
        ("ребёнок отец", "ru"),
        ("мектепке", "kk"),
        ("경찰은", "ko"),
        ("ตำรวจ", "th"),
        ('source: "bbc news" and not language: (en OR kk OR ko)', "ru th"),
        ("source: BB* day >= 2024-03-02 day < 2024-03-03", "ru kk"),
        ("views > 30 OR title: dam", "ko th flood"),
        ("(dam OR vote) -minister", "flood"),
        ("dam OR ...", "flood"),
        ("<script>alert(1)</script>", ""),
        (" OR ".join(f"wo{number}*" for number in range(100)), ""),
    ],
    ids=lambda value: value[:20],
)
def test_a_query_matches_exactly_the_expected_articles(multilingual_workspace, query, expected_ids):
    results = jobs.results.reading.search_articles(multilingual_workspace, Selection(query)).results
    assert {result.given_id for result in results} == set(expected_ids.split())


def test_a_score_range_agrees_with_the_stored_scores(read_only_user):
    rows = read_only_user.run_json_lines("export")
    expected = {row["id"] for row in rows if row["scores"]["negativity"] > 0.7}
    assert 0 < len(expected) < len(rows)
    for query in ("negativity > 0.7", "not scores.negativity <= .7"):
        assert {row["id"] for row in read_only_user.run_json_lines("export", query)} == expected


@pytest.mark.parametrize(
    ("word", "expected_id"),
    [("child", "flood"), ("отец", "ru"), ("мектеп", "kk"), ("경찰", "ko"), ("ตำรวจ", "th")],
)
def test_a_plain_word_works_as_kibana_sends_it(multilingual_workspace, word, expected_id):
    query = {"multi_match": {"type": "best_fields", "query": word, "lenient": True}}
    response = multilingual_workspace.index.client.api.search(
        index=multilingual_workspace.index.get_alias("articles"), body={"query": query}
    )
    assert [hit["_source"]["given_id"] for hit in response["hits"]["hits"]] == [expected_id]


def test_offset_pages_through_results_and_reprints_collapse(multilingual_user, multilingual_workspace):
    assert multilingual_user.run_json("search", "--offset", 3) == multilingual_user.run_json("search")[3:]
    collapsed_page = jobs.results.reading.search_articles(
        multilingual_workspace, Selection(), collapse_reprints=True
    )
    assert (collapsed_page.article_count, collapsed_page.total_count, len(collapsed_page.results)) == (
        8,
        7,
        7,
    )
    assert "export" in multilingual_user.expect_error("search", "--offset", 9999)


def test_daily_counts_include_matches_and_all_articles(multilingual_workspace):
    expected_counts = [(1, 1, 2), (2, 1, 2), (3, 0, 2), (5, 0, 2)]
    assert jobs.results.reading.count_matches_by_day(multilingual_workspace, Selection("dam OR отец")) == [
        DailyMatchCount(date(2024, 3, day), match_count, article_count)
        for day, match_count, article_count in expected_counts
    ]


def test_a_saved_search_filters_search_and_export(multilingual_user):
    exported_rows = multilingual_user.run_json_lines("export", "--saved", "dams")
    assert {row["given_id"] for row in exported_rows} == {"flood", "vote"}
    assert [
        row["given_id"] for row in multilingual_user.run_json("search", "minister", "--saved", "dams")
    ] == ["vote"]
    assert "did you mean 'dams'" in multilingual_user.expect_error("search", "--saved", "dam")


@pytest.mark.parametrize(
    ("query_word", "indexed_word", "should_match"),
    [
        ("die", "died", True),
        ("use", "using", True),
        ("viruses", "virus", True),
        ("spy", "spies", True),
        ("US", "used", False),
        ("news", "new", False),
        ("Li", "lies", False),
    ],
)
def test_analyzers_conflate_inflections_but_not_different_words(
    multilingual_workspace, query_word, indexed_word, should_match
):
    def fetch_stems(text, analyzer):
        body = {"text": text, "analyzer": analyzer}
        response = multilingual_workspace.index.client.api.indices.analyze(
            index=multilingual_workspace.index.get_alias("articles"), body=body
        )
        return {token["token"] for token in response["tokens"]}

    assert (fetch_stems(indexed_word, "news") <= fetch_stems(query_word, "news_query")) == should_match


def test_queries_on_scores_fail_while_the_index_has_an_older_version(
    user_with_topics, workspace, monkeypatch
):
    monkeypatch.setattr(jobs.results.reading, "INDEX_TIMEOUT_SECONDS", 0)
    assert user_with_topics.run_json("search", "tulip")
    with workspace.database.acquire_lock("index"):
        assert user_with_topics.run_json("search", "tulip negativity >= 0")
        jobs.topics.training.refit_models(workspace, force=True, count=3)
        assert user_with_topics.run_json("search", "tulip")
        for arguments in (["tulip negativity >= 0"], ["tulip", "--topic", "en-1"], ["--by", "negativity"]):
            assert "being rebuilt" in user_with_topics.expect_error("search", *arguments)
    assert user_with_topics.run_json("search", "tulip negativity >= 0")
