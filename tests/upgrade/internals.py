"""The only imports of non-public product names in `tests/upgrade`. Update this module when they are renamed."""

from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

from pressgauge.config.servers import ServerSettings
from pressgauge.config.settings import Settings
from pressgauge.jobs.workspace import Workspace
from pressgauge.servers import airflow_users
from pressgauge.store.database import Database
from pressgauge.web.app import create_app
from tests.web.client import WorkbenchClient


def get_settings_schemas():
    """Return the JSON Schema of each part of `pressgauge.toml`, by key prefix."""
    return {"": Settings.model_json_schema(), "servers": ServerSettings.model_json_schema()}


def get_openapi_document():
    return create_app(None).openapi()


def create_workbench_client(directory):
    """Return an in-process HTTP client that is signed in as an editor."""
    return WorkbenchClient(SimpleNamespace(open_workspace=lambda: Workspace(directory)))


def start_servers(directory):
    """Start the embedded servers of the workspace in `directory`. Return the database and search URLs."""
    with Workspace(directory) as workspace:
        return workspace.database_url, workspace.embedded_servers.start_search_server()


def verify_password(users_path, name, password):
    return airflow_users.load_accounts(users_path)[name].verify_password(password)


@contextmanager
def record_lock_names():
    """Yield a set that receives the name of each advisory lock that this process acquires."""
    names, acquire_lock = set(), Database.acquire_lock

    def acquire_and_record(database, name, *args, **kwargs):
        names.add(name)
        return acquire_lock(database, name, *args, **kwargs)

    with mock.patch.object(Database, "acquire_lock", acquire_and_record):
        yield names
