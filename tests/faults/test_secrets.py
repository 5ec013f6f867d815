"""Secrets must not leak. Each one here contains `CANARY`, which must appear in no output, log or readable file."""

import gzip
import io
import logging
import socket
import traceback
import zipfile

import pytest

from pressgauge.config import settings_file
from tests import news
from tests.crawler.mock_site import MockSite

CANARY = "xq7canary"


@pytest.fixture
def closed_netloc():
    """The `host:port` of a socket that this test has bound and that does not listen."""
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound_socket.getsockname()[1]}"


@pytest.fixture
def command_runner(user, caplog):
    """A function that runs a command, and returns its output, the log and the traceback that Airflow would log."""
    caplog.set_level(logging.INFO)
    # `caplog.text` also includes loggers that never propagate to a real log.
    log_stream = io.StringIO()
    logging.root.addHandler(handler := logging.StreamHandler(log_stream))

    def capture_output(*arguments):
        result = user.invoke_command(*arguments)
        traceback_lines = traceback.format_exception(result.exception) if result.exception else []
        return "".join([result.output, log_stream.getvalue(), *traceback_lines])

    yield capture_output
    logging.root.removeHandler(handler)


def test_no_command_or_file_leaks_a_secret(user, command_runner, closed_netloc, monkeypatch, tmp_path):
    database_password = user.open_workspace().servers.database_url.rpartition("@")[0].rpartition(":")[2]
    user.import_rows(news.make_articles(3))
    with MockSite() as site:
        user.run_command("source", "add", site.url)
        site_location = site.url.removeprefix("http://")  # ends with a slash
        user.open_workspace().edit_servers(
            kibana_url=f"http://me:{CANARY}@{site_location}",
            airflow_url=f"http://me:{CANARY}@{site_location}",
            heartbeat_url=site.build_url(f"/{CANARY}"),
            search_api_key=f"id:{CANARY}",
        )
        output = command_runner("run")
        assert f"/{CANARY}" in site.requested_paths
        mail_url = f"mailto://me:{CANARY}@{closed_netloc}?from=a@b.example&mode=insecure"
        monkeypatch.setenv(
            "PRESSGAUGE_NOTIFY_URLS", f"{mail_url} json://me:{CANARY}@{site_location}{CANARY} {CANARY}"
        )
        for arguments in (["digest", "--send"], ["kibana", "install"], ["doctor"], ["status"], ["service"]):
            output += command_runner(*arguments)
        for subcommand in ("add", "preview", "pause"):
            output += command_runner("source", subcommand, f"http://me:{CANARY}@{site_location}feed")
    output += command_runner("export") + command_runner("backup", tmp_path / "backup.zip")
    assert "did not reach" in output
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        for name in archive.namelist():
            output += (gzip.decompress if name.endswith(".gz") else bytes)(archive.read(name)).decode()
    output += "".join(
        path.read_text()
        for path in user.directory.rglob("*.*")
        if path.is_file() and path.stat().st_mode & 0o044
    )
    assert [line for line in output.splitlines() if CANARY in line or database_password in line] == []
    assert CANARY in (user.directory / settings_file.SETTINGS_FILE_NAME).read_text()


@pytest.mark.parametrize(
    ("setting", "url_template"),
    [
        ("DATABASE_URL", "postgresql://me:{secret}@{netloc}/news"),
        ("DATABASE_URL", "postgresql://{netloc}/news?password={secret}"),
        ("DATABASE_URL", "postgresql://127.0.0.1:{secret}/{secret}@{netloc}/news"),
        ("DATABASE_URL", "postgresql://me:{secret}%zz[@{netloc}/news"),
        ("SEARCH_URL", "http://me:{secret}@{netloc}"),
        ("SEARCH_URL", "http://127.0.0.1:{secret}/{secret}@{netloc}"),
        ("AIRFLOW_URL", "http://127.0.0.1:{secret}/{secret}@{netloc}"),
        ("HEARTBEAT_URL", "{netloc}/{secret}"),
    ],
)
def test_bad_url_is_reported_without_its_secret(
    command_runner, closed_netloc, monkeypatch, setting, url_template
):
    monkeypatch.setenv(f"PRESSGAUGE_{setting}", url_template.format(secret=CANARY, netloc=closed_netloc))
    output = command_runner("status") + command_runner("doctor")
    if setting == "DATABASE_URL":
        output += command_runner("source", "list")
    assert "Error: " in output
    assert [line for line in output.splitlines() if CANARY in line] == []
