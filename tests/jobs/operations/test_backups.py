"""`pressgauge backup` and `pressgauge restore`."""

import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from pressgauge import jobs
from pressgauge.config.settings_file import SETTINGS_FILE_NAME, read_settings_file
from pressgauge.servers import airflow_users
from pressgauge.servers.ports import find_free_port
from pressgauge.shipped import shipped
from pressgauge.store import migrations
from pressgauge.store.snapshots import SnapshotDatabase
from tests import news
from tests.conftest import CliUser
from tests.jobs.annotation.test_label_import import add_garden_labels
from tests.jobs.annotation.test_rating_sheets import fill_csv

# Characters and sequences that are special in the text format of COPY.
SPECIAL_TEXT = "Tab\there, a back\\slash, \\N and Қазақша 🌹\n\\.\nthe end"


def dump_tables(user):
    """Return the rows of every table by name, without the index generation, which is random."""
    with user.open_workspace() as workspace:
        table_names = workspace.database.fetch_column(
            "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
        )
        return {
            name: workspace.database.fetch_column(
                f"SELECT (to_jsonb(t) - 'index_generation')::text FROM {name} t ORDER BY 1"
            )
            for name in table_names
        }


def load_accounts(user):
    return airflow_users.load_accounts(user.open_workspace().embedded_servers.get_users_file())


@pytest.fixture(scope="module")
def original_user(new_user):
    """A user whose workspace has an account, ratings, labels, a topic name and a finished nightly run."""
    user = new_user()
    user.run_command("users", "add", "colleague", "--role", "rater")
    user.append_settings("# What our gardeners want.\n[criteria.greenery]")
    user.edit_settings("[servers]", '[servers]\nairflow_url = "http://user:hunter2@127.0.0.1:1"')
    user.import_rows([*news.make_articles(320), news.make_article("crime", 999, text=SPECIAL_TEXT)])
    user.run_command("rescore")
    user.run_command("ratings", "add", fill_csv(user, user.directory / "sheet.csv", "9"), "--rater", "first")
    user.run_command(
        "teach", "greenery", user.write_jsonl(add_garden_labels(news.make_articles(40, start=1000)))
    )
    user.run_command("topics", "rename", "en-1", "Ours")
    user.run_command("run")
    return user


@pytest.fixture(scope="module")
def backup_path(original_user):
    path = original_user.directory / "backup.zip"
    assert "321 articles" in original_user.run_command("backup", path)
    return path


@pytest.fixture
def small_backup_path(user, tmp_path):
    user.import_rows(news.make_articles(3))
    user.run_command("backup", tmp_path / "small.zip")
    return tmp_path / "small.zip"


def test_restored_workspace_equals_original(original_user, backup_path, user):
    with user.open_workspace() as workspace:  # as if the scheduler had started before the restore
        jobs.pipeline.housekeeping.finish_nightly_run(workspace, date(2024, 5, 1))
    previous_settings_text = (user.directory / SETTINGS_FILE_NAME).read_text()
    server_settings = read_settings_file(user.directory / SETTINGS_FILE_NAME).servers
    assert "321 articles" in user.run_command("restore", backup_path)

    restored_tables = dump_tables(user)
    assert restored_tables == dump_tables(original_user)
    assert all(restored_tables[name] for name in ("labels", "ratings", "models", "scores", "nights"))
    for command in (["export"], ["ratings", "list"], ["topics"], ["search", "murder", "--json"]):
        assert user.run_command(*command) == original_user.run_command(*command)
    assert "colleague" in load_accounts(user)
    assert load_accounts(user) == load_accounts(original_user)
    assert "# What our gardeners want." in (user.directory / SETTINGS_FILE_NAME).read_text()
    assert read_settings_file(user.directory / SETTINGS_FILE_NAME).servers == server_settings
    assert (user.directory / "pressgauge.before-restore.toml").read_text() == previous_settings_text
    user.run_command("run")
    assert dump_tables(user)["versions"] == restored_tables["versions"]


def test_backup_is_private_and_has_every_table_but_no_server_url(original_user, backup_path):
    assert backup_path.stat().st_mode & 0o777 == 0o600
    with zipfile.ZipFile(backup_path) as archive:
        manifest_json = archive.read("pressgauge.json").decode()
    assert {*json.loads(manifest_json)["layout"]["tables"], "migrations"} == dump_tables(original_user).keys()
    assert "hunter2" not in manifest_json
    assert "postgresql://" not in manifest_json


def test_nonempty_workspace_is_rejected_and_unchanged(backup_path, user):
    user.import_rows(news.make_articles(1))
    initial_state = dump_tables(user), (user.directory / SETTINGS_FILE_NAME).read_text()
    assert "not empty (it has articles" in user.expect_error("restore", backup_path)
    assert (dump_tables(user), (user.directory / SETTINGS_FILE_NAME).read_text()) == initial_state


def test_workspace_with_sources_is_rejected(backup_path, user):
    user.append_settings('[[sources]]\nname = "Ours"\nurl = "http://127.0.0.1:1/"')
    assert "it has sources" in user.expect_error("restore", backup_path)


def test_truncated_damaged_or_unrelated_file_is_rejected(backup_path, user, tmp_path):
    backup_bytes = backup_path.read_bytes()
    middle = len(backup_bytes) // 2
    with zipfile.ZipFile(tmp_path / "unrelated.zip", "w") as archive:
        archive.writestr("pressgauge.json", "{}")
    damaged_bytes = backup_bytes[:middle] + bytes(64) + backup_bytes[middle + 64 :]
    for content in (
        b"",
        b"id,title\n",
        backup_bytes[:middle],
        backup_bytes[:-1],
        damaged_bytes,
        (tmp_path / "unrelated.zip").read_bytes(),
    ):
        (tmp_path / "bad").write_bytes(content)
        assert "not a complete Pressgauge backup" in user.expect_error("restore", tmp_path / "bad")
    assert dump_tables(user)["articles"] == []


def test_backup_excludes_concurrent_writes(user, new_user, tmp_path, monkeypatch):
    user.import_rows(news.make_articles(3))
    initial_tables = dump_tables(user)
    dump_table = SnapshotDatabase.dump_table

    def import_and_dump_table(self, table, *arguments):
        if table == "articles":
            with ThreadPoolExecutor() as pool:
                pool.submit(user.import_rows, news.make_articles(2, start=3)).result()
        dump_table(self, table, *arguments)

    monkeypatch.setattr(SnapshotDatabase, "dump_table", import_and_dump_table)
    user.run_command("backup", tmp_path / "backup.zip")
    target_user = new_user()
    target_user.run_command("restore", tmp_path / "backup.zip")
    assert len(dump_tables(user)["articles"]) == 5
    assert dump_tables(target_user) == initial_tables


def test_failed_backup_keeps_previous_backup_and_other_files_are_never_replaced(
    user, small_backup_path, monkeypatch
):
    def raise_disk_full(*_):
        raise OSError(28, "No space left on device")

    previous_bytes = small_backup_path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(SnapshotDatabase, "dump_table", raise_disk_full)
        assert "No space left" in user.expect_error("backup", small_backup_path)
    assert [path.read_bytes() for path in small_backup_path.parent.iterdir()] == [previous_bytes]
    user.run_command("backup", small_backup_path)
    assert small_backup_path.read_bytes() != previous_bytes
    assert "is not a backup" in user.expect_error("backup", user.directory / SETTINGS_FILE_NAME)
    assert "absent does not exist" in user.expect_error(
        "backup", small_backup_path.parent / "absent" / "backup.zip"
    )


def test_older_backup_is_migrated_and_newer_backup_is_rejected(
    small_backup_path, new_user, tmp_path, monkeypatch
):
    newer_sql_directory = shutil.copytree(shipped("sql"), tmp_path / "sql")
    (newer_sql_directory / "999_later.sql").write_text(
        "ALTER TABLE articles RENAME shares TO reposts;"
        "CREATE TABLE notes (id serial PRIMARY KEY, article_id text REFERENCES articles);"
        "INSERT INTO notes (article_id) SELECT id FROM articles"
    )
    upgraded_user = new_user()
    target_user = new_user()
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "shipped", lambda _: newer_sql_directory)
        upgraded_user.run_command("restore", small_backup_path)
        upgraded_user.run_command("backup", tmp_path / "newer.zip")
        target_user.run_command("restore", tmp_path / "newer.zip")
        assert len(dump_tables(target_user)["notes"]) == 3
        with target_user.open_workspace() as workspace:
            assert workspace.database.fetch_value("INSERT INTO notes DEFAULT VALUES RETURNING id") == 4
    assert "newer Pressgauge wrote this backup" in new_user().expect_error("restore", tmp_path / "newer.zip")


def test_backup_from_worker_without_settings_file_is_restored(original_user, new_user, tmp_path, monkeypatch):
    worker = CliUser(tmp_path)
    target_user = new_user()
    database_url = read_settings_file(original_user.directory / SETTINGS_FILE_NAME).servers.database_url
    with monkeypatch.context() as patch:
        patch.setenv("PRESSGAUGE_DATABASE_URL", database_url)
        worker.run_command("backup", tmp_path / "backup.zip")
    monkeypatch.setenv("PRESSGAUGE_SEARCH_URL", f"http://127.0.0.1:{find_free_port()}")
    assert "The backup is restored" in target_user.expect_error("restore", tmp_path / "backup.zip")
    assert dump_tables(target_user) == dump_tables(original_user)
