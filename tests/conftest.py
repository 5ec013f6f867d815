"""One real Postgres and one real search server serve the whole run. Each test has its own database and indices."""

import json
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from pressgauge.analysis.topics import bigartm_loader
from pressgauge.cli import main
from pressgauge.config.criteria import ScoringSettings
from pressgauge.config.servers import ServerSettings
from pressgauge.jobs.workspace import Workspace, create_workspace
from pressgauge.search.client import SearchClient
from pressgauge.servers.embedded import EmbeddedServers
from tests import news

# Names a real cluster to test against, in place of the embedded one. Only indices named test_* are touched.
SEARCH_URL = os.environ.get("PRESSGAUGE_TEST_SEARCH_URL")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


# A test that starts servers in another way has `pytest.mark.servers` on it or on its module.
_SERVER_FIXTURES = {"shared_servers", "chromium"}
_SLOW_FIXTURES = {"site", "needs_bigartm"}  # a crawl starts extraction processes, and BigARTM is downloaded


@pytest.hookimpl(tryfirst=True)  # before `-m` selects by marker
def pytest_collection_modifyitems(items):
    """Mark the tests by their fixtures. Start the longest file first, so that the workers end together."""
    for item in items:
        if _SERVER_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.servers)
        elif _SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    items.sort(key=lambda item: item.path.name != "test_demo.py")


@dataclass
class CliUser:
    """Runs the command line, in this process, on the workspace in `directory`."""

    directory: Path

    def invoke_command(self, *arguments):
        return CliRunner().invoke(
            main, [*map(str, arguments), "--workspace", str(self.directory)], catch_exceptions=False
        )

    def run_command(self, *arguments):
        result = self.invoke_command(*arguments)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    def run_json(self, *arguments):
        return json.loads(self.run_command(*arguments, "--json"))

    def run_json_lines(self, *arguments):
        return [json.loads(line) for line in self.run_command(*arguments).split("\n") if line]

    def expect_error(self, *arguments):
        """Run a command that must fail, and return its one-line error message."""
        result = self.invoke_command(*arguments)
        assert result.exit_code != 0
        *progress, error_line = result.stderr.splitlines()
        assert error_line.startswith("Error: ")
        assert not any("Error" in progress_line for progress_line in progress)
        return error_line

    def write_jsonl(self, rows):
        path = self.directory / f"{secrets.token_hex(4)}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    def import_rows(self, rows, *options):
        return self.run_command("import", self.write_jsonl(rows), *options)

    def edit_settings(self, old, new):
        path = self.directory / "pressgauge.toml"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def append_settings(self, text):
        with (self.directory / "pressgauge.toml").open("a") as file:
            file.write(f"\n{text}\n")

    def open_workspace(self):
        return Workspace(self.directory)


@pytest.fixture(scope="session", autouse=True)
def _clean_environment():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PRESSGAUGE_")]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def shared_servers(tmp_path_factory):
    servers = EmbeddedServers(tmp_path_factory.mktemp("servers") / "state", ServerSettings())
    yield servers
    servers.stop_servers()


@pytest.fixture(scope="session")
def search_url(shared_servers):
    return SEARCH_URL or shared_servers.start_search_server()


@pytest.fixture(scope="session")
def new_user(shared_servers, search_url, tmp_path_factory):
    """A factory of `CliUser`s, each with a new workspace on the shared servers."""
    database_names = []

    def create_user(*, encoder=False):
        name, directory = f"test_{secrets.token_hex(4)}", tmp_path_factory.mktemp("workspace")
        database_names.append(name)
        create_workspace(directory)
        Workspace(directory).edit_servers(
            database_url=shared_servers.ensure_database(name), search_url=search_url, index_prefix=name
        )
        user = CliUser(directory)
        if not encoder:
            user.edit_settings(f'encoder = "{ScoringSettings().encoder}"', 'encoder = ""')
        return user

    yield create_user
    indices = SearchClient(search_url).api.indices
    for index in indices.get_alias(index="test_*"):
        if index.startswith(tuple(database_names)):
            indices.delete(index=index)


@pytest.fixture
def user(new_user):
    return new_user()


@pytest.fixture
def user_with_topics(user):
    """A user with topics fitted on 400 articles, and a criterion `greenery` with no evidence yet."""
    user.append_settings("[criteria.greenery]")
    user.import_rows(news.make_articles(400))
    user.run_command("rescore")
    return user


@pytest.fixture
def workspace(user):
    with user.open_workspace() as workspace:
        yield workspace


@pytest.fixture(scope="session")
def read_only_user(new_user):
    """A scored workspace that tests share, and must not change."""
    user = new_user()
    user.import_rows(news.make_articles(400) + news.make_articles(320, language="ru"))
    user.run_command("run")
    return user


@pytest.fixture(scope="session")
def needs_bigartm():
    if not bigartm_loader.is_supported():
        pytest.skip("BigARTM has no build for this platform")
