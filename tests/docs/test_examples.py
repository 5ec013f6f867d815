"""Each page's examples, in its order. The pages share a workspace, and none needs another to have run."""

import os
import subprocess
import sys

import pytest

from pressgauge.shipped import shipped
from tests.docs import example_files
from tests.docs.manual_parser import MANUAL_PAGES, get_manual_page

# The walk-through and the recipes have their own tests. The others need large data, or are for contributors.
EXCLUDED_PAGE_NAMES = {
    "README",
    "CONTRIBUTING",
    "CHANGELOG",
    "getting-started",
    "measurements",
    "architecture",
    "extending",
}
RUNNABLE_PAGES = [
    page
    for page in MANUAL_PAGES
    if page.path.stem not in EXCLUDED_PAGE_NAMES
    and any(block.is_runnable_with("pressgauge") for block in page.code_blocks)
]


@pytest.fixture(scope="module")
def example_user(new_user, example_runner):
    user = new_user()
    user.import_rows(example_files.make_articles(example_runner.site))
    user.run_command("run")
    example_files.write_example_files(user.directory)
    # Restoring into a new workspace would start two more servers.
    (user.directory / "new-folder").symlink_to(new_user().directory)
    return user


@pytest.mark.parametrize("manual_page", RUNNABLE_PAGES, ids=str)
def test_a_pages_examples_run(manual_page, example_user, example_runner, monkeypatch, capsys):
    monkeypatch.chdir(example_user.directory)
    namespace, output = {}, None
    for block in manual_page.code_blocks:
        if block.language == "toml":
            example_runner.apply_settings(block.text)
        elif block.is_runnable_with("pressgauge"):
            for words in block.commands:
                example_runner.run_command(words)
        elif block.language == "python" and manual_page != get_manual_page("airflow"):
            capsys.readouterr()
            exec(block.text, namespace)
            output = capsys.readouterr().out
        elif block.language == "text" and output is not None:
            assert output == block.text
    if manual_page == get_manual_page("python"):
        assert namespace["outlets"].articles.sum() > 300
        assert (namespace["highest"].score > 0.9).all()
        assert namespace["categories"][0] == "sport"


def test_the_example_dag_ranks_the_outlets(example_user, tmp_path):
    """In a process of its own, since Airflow takes over logging."""
    (example,) = [
        block.text for block in get_manual_page("airflow").code_blocks if block.language == "python"
    ]
    servers = example_user.open_workspace().servers
    environment = os.environ | {
        "AIRFLOW_HOME": str(tmp_path),
        "PYTHONPATH": str(shipped("dags")),
        "PRESSGAUGE_DATABASE_URL": servers.database_url,
        "PRESSGAUGE_SEARCH_URL": servers.search_url,
        "PRESSGAUGE_INDEX_PREFIX": servers.index_prefix,
    }
    script = tmp_path / "our_ranking.py"
    script.write_text(f"{example}\nour_ranking().get_task('rank').python_callable()")
    process = subprocess.run(
        [sys.executable, script], env=environment, cwd=tmp_path, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    assert "outlet='civic.example'" in process.stdout
