"""The first step of `docker compose up`: generates each password once, and writes the files that contain them.

Each file has mode 0600 and belongs to the user that reads it. Usage: make_secrets.py SECRETS WORKSPACE [VOLUME...]
"""

import json
import os
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from pressgauge.atomic_files import write_private_file
from pressgauge.config import settings_file
from pressgauge.errors import UserError
from pressgauge.servers.passwords import load_or_create_secret
from pressgauge.shipped import shipped

ELASTIC_UID = 1000  # in the images of Elasticsearch and Kibana


@dataclass(frozen=True)
class SecretStore:
    """The two directories of secrets.

    The data servers and the setup step mount `servers_directory`. Every container that runs Pressgauge mounts
    `application_directory`.
    """

    servers_directory: Path
    application_directory: Path

    def load_or_create_password(self, password_name: str) -> str:
        """Return the password stored as `password_name`, generating it on first use."""
        return load_or_create_secret(self.servers_directory / f"{password_name}.password")

    def build_netloc(self, username: str, password_name: str, server_name: str) -> str:
        """Return `username:password@host:port`, with the host and port in the variable `{server_name}_ADDRESS`."""
        password = self.load_or_create_password(password_name)
        return f"{username}:{password}@{os.environ[f'{server_name}_ADDRESS']}"


def main(secrets_directory: Path, workspace_directory: Path, *volumes: Path) -> None:
    """Write the files under `secrets_directory`, and make the owner of `workspace_directory` own `volumes`."""
    store = SecretStore(secrets_directory / "servers", secrets_directory / "pressgauge")
    owner_uid = workspace_directory.stat().st_uid
    redis_config = f"requirepass {store.load_or_create_password('redis')}\nappendonly yes\n"
    curl_config = f'user = "elastic:{store.load_or_create_password("elastic")}"\n'
    airflow_passwords = json.dumps({"admin": store.load_or_create_password("airflow")})
    _write_owned_file(store.servers_directory / "redis.conf", redis_config, 0)
    _write_owned_file(store.servers_directory / "logins.txt", _render_logins(store), 0)
    _write_owned_file(store.servers_directory / "elastic.curl", curl_config, ELASTIC_UID)
    _set_owner(store.servers_directory / "elastic.password", ELASTIC_UID)
    _write_owned_file(store.servers_directory / "kibana.yml", _render_kibana_config(store), ELASTIC_UID)
    _write_owned_file(store.servers_directory / "setup.json", _render_setup_config(store), owner_uid)
    _write_owned_file(store.application_directory / "passwords.json", airflow_passwords, owner_uid)
    _write_owned_file(store.application_directory / "airflow.cfg", _render_airflow_config(store), owner_uid)
    environment_text = _render_environment_file(store, workspace_directory)
    _write_owned_file(store.application_directory / "environment", environment_text, owner_uid)
    for volume in volumes:
        if volume.stat().st_uid != owner_uid:
            for path in [*volume.rglob("*"), volume]:
                _set_owner(path, owner_uid)


def _render_logins(store: SecretStore) -> str:
    logins = [
        ("Kibana", "analyst", "analyst"),
        ("Airflow", "admin", "airflow"),
        ("Workbench", "admin", "airflow"),
        ("Elasticsearch", "elastic", "elastic"),
    ]
    return "".join(
        f"{server_name:<15}{username:<9}{store.load_or_create_password(password_name)}\n"
        for server_name, username, password_name in logins
    )


def _render_kibana_config(store: SecretStore) -> str:
    plugins = ("security", "encryptedSavedObjects", "reporting")
    settings = {
        "elasticsearch.username": "kibana_system",
        "elasticsearch.password": store.load_or_create_password("kibana_system"),
    }
    for plugin in plugins:
        settings[f"xpack.{plugin}.encryptionKey"] = store.load_or_create_password(f"kibana-{plugin}")
    return json.dumps(settings)  # JSON is valid YAML


def _render_setup_config(store: SecretStore) -> str:
    usernames = ("kibana_system", "pressgauge", "analyst")
    return json.dumps(
        {
            "url": f"http://{store.build_netloc('elastic', 'elastic', 'ELASTICSEARCH')}",
            "passwords": {username: store.load_or_create_password(username) for username in usernames},
        }
    )


def _render_airflow_config(store: SecretStore) -> str:
    database_url = f"postgresql+psycopg2://{store.build_netloc('pressgauge', 'postgres', 'POSTGRES')}/airflow"
    return f"""\
[core]
dags_folder = {shipped("dags")}
plugins_folder = {shipped("plugins")}
fernet_key = {store.load_or_create_password("airflow-fernet")[:43]}=
simple_auth_manager_passwords_file = {store.application_directory / "passwords.json"}
[database]
sql_alchemy_conn = {database_url}
[celery]
broker_url = redis://{store.build_netloc("", "redis", "REDIS")}/0
result_backend = db+{database_url}
[api]
secret_key = {store.load_or_create_password("airflow-api")}
[api_auth]
jwt_secret = {store.load_or_create_password("airflow-jwt")}
"""


def _render_environment_file(store: SecretStore, workspace_directory: Path) -> str:
    """Return the shell assignments that `enter.sh` exports."""
    settings_path = workspace_directory / settings_file.SETTINGS_FILE_NAME
    workspace_stat = workspace_directory.stat()
    postgres_netloc = store.build_netloc("pressgauge", "postgres", "POSTGRES")
    variables = {
        "OWNER_UID": workspace_stat.st_uid,
        "OWNER_GID": workspace_stat.st_gid,
        "AIRFLOW_CONFIG": store.application_directory / "airflow.cfg",
        "PRESSGAUGE_DATABASE_URL": f"postgresql://{postgres_netloc}/pressgauge",
        "PRESSGAUGE_SEARCH_URL": f"http://{store.build_netloc('pressgauge', 'pressgauge', 'ELASTICSEARCH')}",
        "PRESSGAUGE_KIBANA_URL": f"http://{os.environ['KIBANA_ADDRESS']}",
        "PRESSGAUGE_AIRFLOW_URL": f"http://{os.environ['AIRFLOW_ADDRESS']}",
    }
    if settings_path.exists():  # the workers do not mount this file
        file_settings = settings_file.read_settings_file(settings_path)
        notify_urls = file_settings.servers.notify_urls
        variables |= {
            "PRESSGAUGE_TIMEZONE": file_settings.timezone,
            "PRESSGAUGE_INDEX_PREFIX": file_settings.servers.index_prefix,
            "PRESSGAUGE_HEARTBEAT_URL": file_settings.servers.heartbeat_url or "",
            "PRESSGAUGE_NOTIFY_URLS": notify_urls if isinstance(notify_urls, str) else " ".join(notify_urls),
        }
    return "".join(f"{name}={shlex.quote(str(value))}\n" for name, value in variables.items())


def _write_owned_file(path: Path, text: str, uid: int) -> None:
    write_private_file(path, text)
    _set_owner(path, uid)


def _set_owner(path: Path, uid: int) -> None:
    if os.geteuid() == 0:  # always true in the container
        os.chown(path, uid, -1, follow_symlinks=False)


if __name__ == "__main__":
    try:
        main(*map(Path, sys.argv[1:]))
    except UserError as error:
        sys.exit(f"Error: {error}")
