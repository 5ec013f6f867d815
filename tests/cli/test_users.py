"""The `users` commands."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from pressgauge import jobs
from pressgauge.servers import airflow_users


def test_a_password_is_printed_once_and_not_stored(user, workspace):
    password = user.run_command("users", "add", "analyst", "--role", "rater").strip()
    users_path = workspace.embedded_servers.get_users_file()
    assert airflow_users.load_accounts(users_path)["analyst"].verify_password(password)
    assert password not in users_path.read_text() + user.run_command("users", "list")
    assert (users_path.stat().st_mode & 0o777, users_path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert user.run_json("users", "list") == [
        {"name": "admin", "role": "editor"},
        {"name": "analyst", "role": "rater"},
    ]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["add", "Analyst"], "There is a user analyst already"),
        (["add", "ADMIN"], "There is a user admin already"),
        (["add", "a b"], "choose another"),
        (["add", "guest", "--role", "boss"], "is not one of"),
        (["remove", "admin"], "Airflow's own login"),
        (["password", "guest"], "There is no user 'guest'"),
    ],
)
def test_invalid_input_is_reported_and_changes_nothing(user, arguments, expected_message):
    user.run_command("users", "add", "analyst")
    original_users = user.run_json("users", "list")
    assert expected_message in user.expect_error("users", *arguments)
    assert user.run_json("users", "list") == original_users


def test_concurrently_added_users_are_all_stored(workspace):
    with ThreadPoolExecutor() as pool:
        list(
            pool.map(
                lambda index: jobs.operations.users.add_user(workspace, f"p{index}", "viewer"), range(12)
            )
        )
    assert len(jobs.operations.users.list_users(workspace)) == 13


def test_with_an_external_airflow_users_must_be_added_there(user):
    user.edit_settings("\n[servers]\n", '\n[servers]\nairflow_url = "http://me:hunter2@127.0.0.1:1/flow/"\n')
    assert "add users there" in user.expect_error("users", "add", "analyst")
    assert user.run_json("status")["workbench_url"] == "http://127.0.0.1:1/flow/pressgauge/"
