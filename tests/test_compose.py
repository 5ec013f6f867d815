"""Docker Compose, without a Docker engine: Compose validates the file, and the services' commands run locally."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx
import psycopg2
import pytest

from pressgauge.downloads import ensure_cached_directory
from pressgauge.jobs.workspace import create_workspace
from pressgauge.servers import airflow_users
from pressgauge.servers.daemon import LaunchSpec
from pressgauge.servers.installation import install_conda_package
from pressgauge.servers.ports import LOOPBACK_HOST, find_free_port
from pressgauge.servers.postgres import PostgresServer
from tests.search.kibana.mock_server import MockKibana, MockServer, build_basic_auth_header

pytestmark = pytest.mark.slow

REPOSITORY_ROOT = Path(__file__).parents[1]
# Starting Airflow's four components takes a minute or two, so that test is opt-in.
IS_AIRFLOW_TEST_ENABLED = bool(os.environ.get("PRESSGAUGE_TEST_COMPOSE_AIRFLOW"))
ONE_OFF_SERVICES = {"secrets", "setup", "pressgauge", "logins"}
DOCKERFILE_FINAL_STAGE = (
    (REPOSITORY_ROOT / "Dockerfile").read_text().replace("\\\n", "").rpartition("\nFROM ")[2]
)


def ensure_bin_directory(conda_package):
    return ensure_cached_directory(conda_package, partial(install_conda_package, conda_package)) / "bin"


def load_compose_config(**env):
    """Return `docker-compose.yml` as Compose resolves it with the environment `env`."""
    program = ensure_bin_directory("docker-compose") / "docker-compose"
    command = [program, "--env-file", os.devnull, "--profile", "*", "config", "--format", "json"]
    result = subprocess.run(command, cwd=REPOSITORY_ROOT, env=env, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout.replace("$$", "$"))


@pytest.fixture(scope="module")
def compose_config():
    return load_compose_config()


def get_dockerfile_instruction(keyword):
    return re.search(rf"^{keyword} (.+)", DOCKERFILE_FINAL_STAGE, re.MULTILINE)[1]


@dataclass
class ComposeSimulator:
    """Runs a service's command locally, with container paths under `root` and container ports mapped to loopback."""

    compose_config: dict
    root: Path
    local_ports: dict  # by container port

    def __post_init__(self):
        for mount_target in list_mount_targets(self.compose_config, "secrets"):
            self.get_local_path(mount_target).mkdir(parents=True)

    def get_local_path(self, container_path):
        return self.root / container_path.lstrip("/")

    def read_password(self, password_name):
        return self.get_local_path(f"/secrets/servers/{password_name}.password").read_text().strip()

    def localize_text(self, text):
        """Return `text` with each container path and `host:port` replaced by its local equivalent."""
        text = re.sub(
            r"(?<![\w./])/(secrets|workspace|cache|airflow|people)\b",
            lambda match: f"{self.root}{match[0]}",
            text,
        )
        text = re.sub(
            r"[\w.]+:(\d{4})\b", lambda match: f"{LOOPBACK_HOST}:{self.local_ports[int(match[1])]}", text
        )
        text = text.replace("/app/docker", str(REPOSITORY_ROOT / "docker"))
        return text.replace("/app/venv/bin", str(Path(sys.executable).parent))

    def build_popen_arguments(self, service_name, command, **extra_env):
        """Return the keyword arguments of `Popen` that run `command` as in the container of `service_name`."""
        image_env = dict(assignment.split("=") for assignment in get_dockerfile_instruction("ENV").split())
        container_env = image_env | self.compose_config["services"][service_name].get("environment", {})
        env = {
            name: self.localize_text(value).replace("$PATH", os.defpath)
            for name, value in container_env.items()
        }
        env["PATH"] = f"{self.get_local_path('/bin')}:{env['PATH']}"
        has_workspace = "/workspace" in list_mount_targets(self.compose_config, service_name)
        working_directory = self.get_local_path("/workspace" if has_workspace else "/")
        return {
            "args": list(map(self.localize_text, command)),
            "env": env | extra_env,
            "cwd": working_directory,
        }

    def build_command(self, service_name, *arguments):
        """Return the entrypoint of `service_name`, followed by `arguments` or else by its default command."""
        service = self.compose_config["services"][service_name]
        is_pressgauge_image = service["image"].startswith("pressgauge")
        image_entrypoint = json.loads(get_dockerfile_instruction("ENTRYPOINT")) if is_pressgauge_image else []
        return [*(service["entrypoint"] or image_entrypoint), *(arguments or service["command"] or [])]

    def invoke_service(self, service_name, *arguments):
        """Run `service_name` to completion, and return the `CompletedProcess`."""
        popen_arguments = self.build_popen_arguments(
            service_name, self.build_command(service_name, *arguments)
        )
        return subprocess.run(**popen_arguments, capture_output=True, text=True, timeout=900)

    def run_service(self, service_name, *arguments):
        """Run `service_name`, assert that it succeeds, and return its stdout and stderr."""
        result = self.invoke_service(service_name, *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout + result.stderr

    def start_service(self, service_name, exit_stack, **extra_env):
        """Start `service_name` in the background. Closing `exit_stack` terminates it."""
        command = self.build_command(service_name)
        process = subprocess.Popen(**self.build_popen_arguments(service_name, command, **extra_env))
        exit_stack.callback(process.wait)
        exit_stack.callback(process.terminate)
        return process

    def is_healthy(self, service_name):
        check_type, *arguments = self.compose_config["services"][service_name]["healthcheck"]["test"]
        command = ["sh", "-c", *arguments] if check_type == "CMD-SHELL" else arguments
        popen_arguments = self.build_popen_arguments(service_name, command)
        return subprocess.run(**popen_arguments, capture_output=True).returncode == 0

    def install_shim(self, program_name, shell_command):
        """Put a script `program_name` that runs `shell_command` on the services' PATH."""
        shim_path = self.get_local_path(f"/bin/{program_name}")
        shim_path.parent.mkdir(exist_ok=True)
        shim_path.write_text(f"#!/bin/sh\nexec {shell_command}\n")
        shim_path.chmod(0o700)


def list_mount_targets(compose_config, service_name):
    return [mount["target"] for mount in compose_config["services"][service_name]["volumes"]]


def wait_until(condition, timeout_seconds=600):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"timed out after {timeout_seconds} seconds"
        time.sleep(0.5)


def create_simulator(compose_config, root, fixed_ports=None):
    free_ports = {port: find_free_port() for port in (5432, 6379, 9200, 5601, 8080, 8974)}
    return ComposeSimulator(compose_config, root, free_ports | (fixed_ports or {}))


@pytest.fixture
def simulator(compose_config, tmp_path):
    return create_simulator(compose_config, tmp_path)


class SecuredSearchProxy(MockServer):
    """Adds Elasticsearch's authentication and security API to the search server at `upstream_url`, which has none."""

    def __init__(self, upstream_url):
        super().__init__()
        self.upstream_url = upstream_url
        self.passwords = {}
        self.roles = {"kibana_admin", "editor"}

    def build_response(self, request, body):
        username_by_header = {
            build_basic_auth_header(username, password): username
            for username, password in self.passwords.items()
        }
        username = username_by_header.get(request.headers["Authorization"])
        _, api, resource_type, resource_name, *_ = [*request.path.split("/"), "", ""]
        if not username or (api == "_security" and username != "elastic"):
            return 401, {}
        if api != "_security":
            response = httpx.request(request.command, self.upstream_url + request.path, content=body)
            return response.status_code, response.content
        definition = json.loads(body)
        if resource_type == "role":
            self.roles.add(resource_name)
        else:
            self.passwords[resource_name] = definition["password"]
        return 200 if set(definition.get("roles", [])) <= self.roles else 400, {}


class ComposePostgresServer(PostgresServer):
    """The embedded Postgres, with the password and the options of the `postgres` service."""

    def __init__(self, simulator):
        super().__init__(simulator.get_local_path("/postgres"), simulator.local_ports[5432])
        self.service = simulator.compose_config["services"]["postgres"]
        self.state_directory.mkdir()
        password_path = simulator.localize_text(self.service["environment"]["POSTGRES_PASSWORD_FILE"])
        shutil.copy(password_path, self._password_file)

    def prepare_launch(self, port):
        (command,) = super().prepare_launch(port).commands
        return LaunchSpec([[*command, *self.service["command"][1:]]])

    def _create_cluster(self, initdb_command):
        initdb_options = shlex.split(self.service["environment"]["POSTGRES_INITDB_ARGS"])
        super()._create_cluster([*initdb_command, *initdb_options])


def execute_sql(dsn, statement):
    with closing(psycopg2.connect(dsn)) as connection, connection.cursor() as cursor:
        connection.autocommit = True
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture(scope="module")
def deployment(compose_config, search_url, tmp_path_factory):
    """A simulator that has run `secrets` and `setup`, with their `setup_output`, `postgres`, `search` and `kibana`."""
    with SecuredSearchProxy(search_url) as search, MockKibana() as kibana, ExitStack() as exit_stack:
        mock_ports = {9200: search.server_port, 5601: kibana.server_port}
        simulator = create_simulator(compose_config, tmp_path_factory.mktemp("host"), mock_ports)
        simulator.search = search
        simulator.kibana = kibana
        simulator.setup_output = simulator.run_service("secrets")
        search.passwords["elastic"] = simulator.read_password("elastic")
        kibana.accepted_auth_headers = [
            build_basic_auth_header("pressgauge", simulator.read_password("pressgauge"))
        ]
        kibana.unready_response_count = 1
        simulator.postgres = postgres = ComposePostgresServer(simulator)
        exit_stack.callback(postgres.ensure_stopped)
        dsn = postgres.ensure_database(postgres.service["environment"]["POSTGRES_USER"])
        execute_sql(dsn, compose_config["configs"]["databases"]["content"])
        simulator.setup_output += simulator.run_service("setup")
        yield simulator


def start_redis(simulator, exit_stack):
    bin_directory = ensure_bin_directory("redis-server")
    port = simulator.local_ports[6379]
    simulator.install_shim(
        "docker-entrypoint.sh", f'{bin_directory}/"$@" --bind {LOOPBACK_HOST} --port {port}'
    )
    simulator.install_shim("redis-cli", f'{bin_directory}/redis-cli -p {port} "$@"')
    assert not simulator.is_healthy("redis")
    simulator.start_service("redis", exit_stack)
    wait_until(lambda: simulator.is_healthy("redis"), 60)


def test_ports_are_published_on_loopback_only_and_not_for_postgres_or_redis(compose_config):
    services = compose_config["services"]
    published_ports = {name: service["ports"] for name, service in services.items() if "ports" in service}
    assert published_ports.keys() == {"airflow", "kibana", "elasticsearch"}
    assert {port["host_ip"] for ports in published_ports.values() for port in ports} == {LOOPBACK_HOST}


def test_every_server_has_a_health_check_restarts_and_depends_on_its_secrets(compose_config):
    def collect_dependencies(name):
        direct_dependencies = set(compose_config["services"][name].get("depends_on", []))
        return direct_dependencies.union(*map(collect_dependencies, direct_dependencies))

    for name in compose_config["services"].keys() - ONE_OFF_SERVICES:
        service = compose_config["services"][name]
        assert (service["restart"], "test" in service["healthcheck"]) == ("unless-stopped", True), name
        expected_dependency = "setup" if service["image"].startswith("pressgauge") else "secrets"
        assert expected_dependency in collect_dependencies(name)
        assert {mount["type"] for mount in service["volumes"]} == {"volume"}


def test_compose_file_has_no_password_and_tasks_cannot_read_server_secrets(compose_config):
    services = compose_config["services"]
    for name, service in services.items():
        for variable in service.get("environment", {}):
            assert variable.endswith("_FILE") or not re.search("PASSWORD|SECRET|KEY", variable), name
    assert services["elasticsearch"]["environment"]["xpack.security.enabled"] == "true"
    for name in ("worker", "scheduler", "dag-processor", "airflow", "pressgauge"):
        assert "/secrets/servers" not in list_mount_targets(compose_config, name)


def test_documented_variables_match_the_compose_file_and_take_effect():
    variables = set(re.findall(r"\$\{(\w+):-", (REPOSITORY_ROOT / "docker-compose.yml").read_text()))
    manual_section = (REPOSITORY_ROOT / "docs/configuration.md").read_text().split("## Docker Compose")[1]
    assert variables == set(re.findall(r"^\| `([A-Z_]+)` \|", manual_section, re.MULTILINE))
    services = load_compose_config(WORKERS="5", KIBANA_PORT="15601")["services"]
    assert services["worker"]["deploy"]["replicas"] == 5
    assert services["kibana"]["ports"][0]["published"] == "15601"


def test_secrets_are_private_generated_once_and_mounted_where_used(compose_config, simulator):
    assert "docker compose up" in simulator.invoke_service("pressgauge").stderr
    assert simulator.run_service("secrets") == ""
    secret_paths = simulator.get_local_path("/secrets").glob("*/*")
    text_by_path = {path: path.read_text() for path in secret_paths if path.suffix != ".lock"}
    simulator.run_service("secrets")
    assert {path: path.read_text() for path in text_by_path} == text_by_path
    assert {path.stat().st_mode & 0o777 for path in text_by_path} == {0o600}
    passwords = [text for path, text in text_by_path.items() if path.suffix == ".password"]
    assert len(set(passwords)) == len(passwords) > 8
    for name, service in compose_config["services"].items():
        for container_path in re.findall(r"/secrets/\w+/[\w.]+", json.dumps(service)):
            assert simulator.get_local_path(container_path) in text_by_path
            assert str(Path(container_path).parent) in list_mount_targets(compose_config, name)
    assert f"analyst  {simulator.read_password('analyst')}" in simulator.run_service("logins")


def test_workers_get_timezone_and_notify_urls_from_the_settings_file_verbatim(simulator):
    create_workspace(simulator.get_local_path("/workspace"))
    settings_path = simulator.get_local_path("/workspace/pressgauge.toml")
    url = f"json://{LOOPBACK_HOST}/?a=$HOME&b='c'"
    settings_text = settings_path.read_text().replace('"UTC"', '"Asia/Almaty"', 1)
    settings_path.write_text(
        settings_text.replace("\n[servers]\n", f'\n[servers]\nnotify_urls = ["{url}"]\n')
    )
    simulator.run_service("secrets")
    output = simulator.run_service("worker", "printenv", "PRESSGAUGE_TIMEZONE", "PRESSGAUGE_NOTIFY_URLS")
    assert output.split() == ["Asia/Almaty", url]
    settings_path.write_text("timezone =")
    assert simulator.invoke_service("secrets").stderr.startswith("Error: ")


def test_users_file_is_readable_by_the_api_server_but_not_by_tasks(compose_config, simulator):
    simulator.run_service("secrets")
    password = simulator.invoke_service(
        "pressgauge", "users", "add", "analyst", "--role", "rater"
    ).stdout.strip()
    users_file = simulator.build_popen_arguments("airflow", [])["env"][airflow_users.USERS_FILE_VARIABLE]
    assert airflow_users.load_accounts(Path(users_file))["analyst"].verify_password(password)
    services_with_access = {
        name for name in compose_config["services"] if "/people" in list_mount_targets(compose_config, name)
    }
    assert services_with_access == {"secrets", "airflow", "pressgauge"}


@pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("setpriv"), reason="only root can become another user"
)
def test_commands_run_as_the_owner_of_the_workspace_directory(simulator):
    os.chown(simulator.get_local_path("/workspace"), 4321, 4322)
    simulator.run_service("secrets")
    assert simulator.run_service("worker", "sh", "-c", "id -u; id -G").split() == ["4321", "4322"]
    owned_paths = [
        "/cache",
        "/airflow/logs",
        "/secrets/pressgauge/airflow.cfg",
        "/secrets/servers/setup.json",
    ]
    assert {simulator.get_local_path(path).stat().st_uid for path in owned_paths} == {4321}
    assert simulator.get_local_path("/secrets/servers/elastic.password").stat().st_uid == 1000


def test_redis_starts_and_requires_its_password(simulator):
    simulator.run_service("secrets")
    with ExitStack() as exit_stack:
        start_redis(simulator, exit_stack)
        assert b"NOAUTH" in subprocess.check_output([simulator.get_local_path("/bin/redis-cli"), "ping"])


def test_setup_migrates_creates_search_users_and_installs_dashboards(deployment):
    postgres = deployment.postgres
    assert execute_sql(postgres.ensure_database("airflow"), "SELECT count(*) FROM dag_run") == [(0,)]
    assert execute_sql(postgres.ensure_database("pressgauge"), "SELECT count(*) FROM articles") == [(0,)]
    kibana_config = json.loads(deployment.get_local_path("/secrets/servers/kibana.yml").read_text())
    search_passwords = deployment.search.passwords
    assert (
        search_passwords[kibana_config["elasticsearch.username"]] == kibana_config["elasticsearch.password"]
    )
    assert search_passwords["analyst"] in deployment.run_service("logins")
    assert ("dashboard", "pressgauge-last-night") in deployment.kibana.objects
    assert all(map(deployment.is_healthy, ["elasticsearch", "kibana"]))
    visible_text = (
        deployment.setup_output + deployment.get_local_path("/workspace/pressgauge.toml").read_text()
    )
    password_paths = deployment.root.glob("secrets/*/*.password")
    assert not any(path.read_text().strip() in visible_text for path in password_paths)


def test_second_setup_keeps_a_settings_edit_and_applies_it_to_workers(deployment):
    with deployment.get_local_path("/workspace/pressgauge.toml").open("a") as settings_file:
        settings_file.write("\n[criteria.greenery]\n")
    deployment.run_service("setup")
    assert ("search", "pressgauge-high-greenery") in deployment.kibana.objects
    for service_name, command_prefix in [("pressgauge", []), ("worker", ["pressgauge"])]:
        deployment.run_service(service_name, *command_prefix, "kibana", "export", "/cache/objects.ndjson")
        assert "greenery" in deployment.get_local_path("/cache/objects.ndjson").read_text()


@pytest.mark.skipif(not IS_AIRFLOW_TEST_ENABLED, reason="set PRESSGAUGE_TEST_COMPOSE_AIRFLOW=1")
def test_airflow_components_become_healthy_and_a_worker_runs_a_task(deployment):
    def are_healthy(service_names):
        return all(map(deployment.is_healthy, service_names))

    loopback_env = {
        "AIRFLOW__API__HOST": LOOPBACK_HOST,
        "AIRFLOW__API__PORT": str(deployment.local_ports[8080]),
        "AIRFLOW__SCHEDULER__SCHEDULER_HEALTH_CHECK_SERVER_HOST": LOOPBACK_HOST,
        "AIRFLOW__SCHEDULER__SCHEDULER_HEALTH_CHECK_SERVER_PORT": str(deployment.local_ports[8974]),
    }
    with ExitStack() as exit_stack:
        start_redis(deployment, exit_stack)
        for service_names in (["airflow", "scheduler", "dag-processor"], ["worker"]):
            for service_name in service_names:
                deployment.start_service(service_name, exit_stack, **loopback_env)
            wait_until(partial(are_healthy, service_names), 240)
        dsn = deployment.postgres.ensure_database("airflow")
        wait_until(lambda: execute_sql(dsn, "SELECT task_id FROM task_instance WHERE state = 'success'"), 240)
        assert execute_sql(dsn, "SELECT filename FROM import_error") == []
        token_url = deployment.localize_text("http://airflow:8080/auth/token")
        for password, expected_status in [("admin", 401), (deployment.read_password("airflow"), 201)]:
            response = httpx.post(token_url, json={"username": "admin", "password": password})
            assert response.status_code == expected_status
        password = deployment.invoke_service("pressgauge", "users", "add", "analyst").stdout.strip()
        token = httpx.post(token_url, json={"username": "analyst", "password": password}).json()[
            "access_token"
        ]
        workbench_url = json.loads(deployment.run_service("pressgauge", "status", "--json"))["workbench_url"]
        assert httpx.get(workbench_url, timeout=90).status_code == 401
        assert httpx.get(workbench_url, cookies={"_token": token}, timeout=90).status_code == 200
