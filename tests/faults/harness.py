"""A scored workspace on dedicated servers that can be reset, and commands that run on it as subprocesses."""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress

import httpx
import psutil

from pressgauge.config import settings_file
from pressgauge.config.criteria import ScoringSettings
from pressgauge.store.database import Database
from tests import news
from tests.conftest import CliUser
from tests.crawler.mock_site import MockSite
from tests.faults.servers import TIMEOUT_SECONDS, is_running, run_embedded_server, run_fault_proxy, wait_until
from tests.faults.snapshots import ResultInspector

CONCURRENT_ROLE = "second_command"  # the Postgres role that identifies the second of two concurrent commands


class CommandProcess:
    """`pressgauge arguments` on `workspace_directory`, in its own process group. `env` adds environment variables."""

    def __init__(self, workspace_directory, arguments, *, command_prefix=(), **env):
        self._output_file = tempfile.TemporaryFile("w+")  # noqa: SIM115
        command = [
            sys.executable,
            "-m",
            "pressgauge",
            *map(str, arguments),
            "--workspace",
            workspace_directory,
        ]
        self.process = subprocess.Popen(
            [*command_prefix, *command],
            stdout=self._output_file,
            stderr=self._output_file,
            env=os.environ | env,
            process_group=0,
            umask=0o022,
        )

    def has_exited(self):
        return self.process.poll() is not None

    def wait_for_exit(self):
        """Return the exit code and the combined stdout and stderr, once the whole process group has exited."""
        exit_code = self.process.wait(TIMEOUT_SECONDS)
        wait_until(lambda: not self._list_processes(), "the command left processes running", 30)
        self._output_file.seek(0)
        return exit_code, self._output_file.read()

    def expect_error(self):
        """Assert that the command fails with a one-line error message, and return that line."""
        exit_code, output = self.wait_for_exit()
        *progress_lines, error_line = output.splitlines() or [""]
        assert exit_code, f"the command succeeded: {error_line}"
        assert "Traceback" not in output, f"a traceback: {error_line}"
        assert error_line.startswith("Error: "), f"no error line: {error_line}"
        assert not any("Error" in line for line in progress_lines), f"several errors: {output}"
        return error_line

    def close(self):
        for process in self._list_processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        self._output_file.close()

    def _list_processes(self):
        group_members = []
        for process in psutil.process_iter():
            with suppress(ProcessLookupError):
                if os.getpgid(process.pid) == self.process.pid and is_running(process):
                    group_members.append(process)
        return group_members


class FaultHarness:
    """A workspace under `directory` with `article_count` scored articles, a dedicated Postgres and a search proxy.

    Without `search_url` it also starts a dedicated search server, which can be killed and whose disk can be filled.
    """

    def __init__(self, directory, article_count=320, search_url=None):
        self.article_count = article_count
        self.user = CliUser(directory / "workspace")
        with ExitStack() as exit_stack:
            self.postgres = exit_stack.enter_context(run_embedded_server("postgres", directory, 600))
            self.search = None
            if not search_url:
                self.search = exit_stack.enter_context(run_embedded_server("search", directory, 1200))
                search_url = self.search.url
            self.proxy = exit_stack.enter_context(run_fault_proxy(search_url, directory / "ca.pem"))
            self.site = exit_stack.enter_context(MockSite())
            search_client = exit_stack.enter_context(
                httpx.Client(base_url=search_url, timeout=TIMEOUT_SECONDS, trust_env=False)
            )
            self.inspector = ResultInspector(self.postgres.url, search_client, f"test_{secrets.token_hex(4)}")
            exit_stack.callback(self._drop_indices)
            self._build_workspace(directory / "ca.pem")
            self.close = exit_stack.pop_all().close

    def reset_workspace(self):
        """Restore the database, the settings file and the index to their initial state."""
        self._execute_admin_sql(
            "DROP DATABASE pressgauge WITH (FORCE)",
            "CREATE DATABASE pressgauge TEMPLATE scored",
            "CHECKPOINT",
        )
        (self.user.directory / settings_file.SETTINGS_FILE_NAME).write_text(self._settings_toml)
        self._drop_indices()
        self.user.run_command("index", "rebuild")

    @contextmanager
    def start_command(self, arguments, role="pressgauge"):
        """Yield a `CommandProcess` for `arguments` that connects to Postgres as `role`. Kill it on exit."""
        url = self.postgres.url.replace("//pressgauge:", f"//{role}:")
        with closing(CommandProcess(self.user.directory, arguments, PRESSGAUGE_DATABASE_URL=url)) as command:
            yield command

    def _build_workspace(self, ca_file):
        user = self.user
        user.run_command("init")
        user.edit_settings(f'encoder = "{ScoringSettings().encoder}"', 'encoder = ""')
        user.open_workspace().edit_servers(
            database_url=self.postgres.url,
            search_url=f"https://{self.proxy.address}",
            search_ca_file=str(ca_file),
            index_prefix=self.inspector.index_prefix,
        )
        user.import_rows(news.make_articles(self.article_count))
        user.run_command("categories", "train")
        user.run_command("rescore")
        self._settings_toml = (user.directory / settings_file.SETTINGS_FILE_NAME).read_text()
        password = httpx.URL(self.postgres.url).password
        self._execute_admin_sql(
            "CREATE DATABASE scored TEMPLATE pressgauge",
            f"CREATE ROLE {CONCURRENT_ROLE} SUPERUSER LOGIN PASSWORD '{password}'",
        )

    def _execute_admin_sql(self, *statements):
        with closing(Database(self.postgres.url.removesuffix("pressgauge") + "postgres")) as database:
            for statement in statements:
                database.execute(statement)

    def _drop_indices(self):
        self.inspector.search_client.delete(f"/{self.inspector.index_prefix}-*")
