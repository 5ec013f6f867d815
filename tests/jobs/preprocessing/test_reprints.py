import pytest

from tests import news
from tests.analysis.test_reprints import make_random_text


def make_row(source, text, day=1):
    return {
        "url": f"https://{source}/{day}",
        "title": f"Seen in {source}",
        "text": text,
        "published_at": f"2024-03-{day:02}",
        "language": "en",
    }


ROWS = [
    *(
        make_row(source, f"{source} reports. {make_random_text(1)}")
        for source in ("a.example", "b.example", "c.example")
    ),
    make_row("d.example", make_random_text(1), day=20),
    make_row("e.example", make_random_text(2)),
    make_row("e.example", make_random_text(2), day=2),
]


@pytest.mark.parametrize("batches", [[ROWS], [[row] for row in reversed(ROWS)]])
def test_reprints_share_a_group_in_any_order_of_arrival(user, batches):
    for batch in batches:
        user.import_rows(batch)
        user.run_command("run")
    rows = sorted(user.run_json_lines("export"), key=lambda row: row["url"])
    assert [row["carried_by"] for row in rows] == [3, 3, 3, 1, 1, 1]
    assert {row["story_id"] for row in rows[:3]} == {min(row["id"] for row in rows[:3])}
    assert [reprint["source"] for reprint in user.run_json("show", rows[0]["url"])["reprints"]] != []
    with user.open_workspace() as workspace:
        index = workspace.index
        response = index.client.api.count(
            index=index.get_alias("articles"), body={"query": {"term": {"carried_by": 3}}}
        )
    assert response["count"] == 3


def test_reprints_train_resonance_when_there_are_no_counters(user_with_topics):
    garden_rows = [row for row in news.make_articles(400) if row["section"] == "garden"]
    user_with_topics.import_rows(
        [
            row | {"source": f"copy {number}", "url": f"{row['url']}/{number}"}
            for row in garden_rows
            for number in range(2)
        ]
    )
    user_with_topics.run_command("run")
    rows = user_with_topics.run_json_lines("export")
    assert (
        news.compute_mean_score(rows, "garden", "resonance")
        > news.compute_mean_score(rows, "sport", "resonance") + 0.2
    )
