"""On a release's workspace, commands print the keys and values that the release printed."""

from tests.upgrade import internals
from tests.upgrade.comparison import assert_compatible
from tests.upgrade.replay import capture_output

# By command prefix, the keys whose values are English messages or contain the test's index prefix.
IGNORED_KEYS = {
    "categories apply": {"basis"},
    "digest": {"cause", "kind", "label", "subject", "title", "when_empty"},
    "events detect": {"error"},
    "index check": {"alias"},
    "score": {"basis"},
}


def get_ignored_keys(command_line):
    return next((keys for prefix, keys in IGNORED_KEYS.items() if command_line.startswith(prefix)), set())


def test_read_commands_print_the_same_keys_and_values(release, shared_upgraded, subtests):
    for command_line, expected in release.read_json("outputs").items():
        with subtests.test(command_line):
            actual = capture_output(shared_upgraded, release, command_line)
            assert_compatible(expected, actual, get_ignored_keys(command_line))


def test_workbench_pages_render(release, shared_upgraded, subtests):
    workbench = internals.create_workbench_client(shared_upgraded.directory)
    for path in release.read_json("pages"):
        with subtests.test(path):
            assert workbench.get(path).status_code == 200


def test_measuring_accuracy_again_stores_the_same_row(upgraded):
    query = "DELETE FROM accuracies RETURNING to_json(accuracies)"
    [(expected,)] = upgraded.execute_sql(query)
    workbench = internals.create_workbench_client(upgraded.directory)
    assert workbench.post("/criteria/accuracy", data={"name": expected["name"]}).is_success
    [(actual,)] = upgraded.execute_sql(query)
    assert_compatible(expected, actual)
