"""The command line's imports at startup, and its error messages."""

import socket
import subprocess
import sys

import pytest

from pressgauge.servers.ports import find_free_port
from tests import news
from tests.conftest import CliUser


def test_help_imports_no_heavy_library():
    import_log = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "pressgauge", "--help"],
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    imported_modules = {line.rpartition("| ")[2].strip() for line in import_log.splitlines()}
    assert "click" in imported_modules
    assert not imported_modules & {"numpy", "pydantic", "psycopg2", "scrapy", "airflow"}


def test_a_directory_that_is_not_a_workspace_suggests_init(tmp_path):
    assert "run `pressgauge init`" in CliUser(tmp_path).expect_error("run")


@pytest.mark.parametrize("command", ["run", "fit", "search", "outlets", "topics", "export"])
def test_an_empty_workspace_suggests_import(user, command):
    assert "import`" in user.expect_error(command)


def test_unscored_articles_can_be_exported_but_not_ranked(user):
    user.import_rows(news.make_articles(3))
    assert "run `pressgauge run`" in user.expect_error("outlets")
    assert [row["scores"] for row in user.run_json_lines("export")] == [{}, {}, {}]


def test_a_typo_in_the_settings_fails_status_but_not_down(user):
    user.edit_settings("[topics]", "[topicz]")
    assert "did you mean 'topics'" in user.expect_error("status")
    assert user.run_command("down") == "Stopped.\n"


def test_an_unreachable_database_does_not_reveal_its_password(user, monkeypatch):
    monkeypatch.setenv(
        "PRESSGAUGE_DATABASE_URL", f"postgresql://me:hunter2@127.0.0.1:{find_free_port()}/news"
    )
    error_message = user.expect_error("source", "list")
    assert "check that it is running" in error_message
    assert "hunter2" not in error_message + user.run_command("status")


@pytest.mark.servers
def test_a_port_in_use_is_named_in_the_error(tmp_path):
    user = CliUser(tmp_path)
    user.run_command("init")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        user.edit_settings("# postgres_port = 5432", f"postgres_port = {port}")
        assert str(port) in user.expect_error("source", "list")


def test_an_invalid_option_value_is_a_usage_error(user):
    assert "See `main run --help`" in user.expect_error("run", "--from", "yesterday")
    assert "swap them" in user.expect_error("run", "--from", "2024-02-02", "--to", "2024-02-01")


def test_invalid_rows_are_listed_and_the_others_imported(user):
    path = user.write_jsonl([news.make_article("crime", 1), {"url": "https://a.example/empty"}])
    assert "1 new, 0 changed, 0 stored already, 1 skipped" in user.run_command("import", path)
    assert [skip["item"] for skip in user.run_json("skipped", path)] == ["line 2"]
