"""Tests of `pressgauge source import`."""


def test_import_adds_valid_rows_once_and_reports_invalid_rows(user, tmp_path):
    (tmp_path / "list.csv").write_text(
        "URL;Name;Timezone\na.example;A;Asia/Almaty\nhttps://b.example/rss;;\nc.example;C;Almaty\n"
    )
    result = user.invoke_command("source", "import", tmp_path / "list.csv")
    assert "2 new sources, 0 listed already, 1 skipped" in result.stdout
    assert "line 4" in result.stderr
    assert "0 new sources, 2 listed already" in user.run_command("source", "import", tmp_path / "list.csv")
    user.run_command("source", "remove", "A")
    assert [source["name"] for source in user.run_json("source", "list")] == ["b.example"]


def test_starter_list_sources_are_marked_as_not_verified(user):
    user.run_command("source", "import", "kazakhstan")
    sources = user.run_json("source", "list")
    assert len(sources) >= 15
    assert not any(source["verified"] for source in sources)
    assert "not verified" in user.run_command("source", "list")
