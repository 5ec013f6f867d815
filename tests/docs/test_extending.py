"""The recipes of docs/extending.md, applied to a copy of the source and run in a subprocess."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests import news
from tests.docs.manual_parser import REPOSITORY_ROOT, get_manual_page

pytestmark = pytest.mark.slow

RECIPES = get_manual_page("extending").path.read_text()
NEW_FILE_PATTERN = re.compile(r"In\s`(?P<path>[\w/.]+)`:\s+```\w+\n(?P<content>.*?)```", re.S)
REGISTRATION_PATTERN = re.compile(r"[Aa]dd `(?P<line>[^`]+,)` to [^.]*?`(?P<path>[\w/]+\.\w+)`")
# For each file that a recipe edits: a pattern that ends where the recipe's line goes.
INSERTION_PATTERNS = {
    "text/lemmas.py": r"^_ANALYSERS = .*\n",
    "jobs/criteria/weighing.py": r"^SOURCES = .*\n",
    "web/templates/base.html": r'^ +"/sources": .*\n',
    "feature_registry.py": r"^FEATURES = \(\n( .*\n)+",
}
RENDER_PAGE_SCRIPT = """
import sys
from pathlib import Path
from tests.conftest import CliUser
from tests.web.client import WorkbenchClient
print(WorkbenchClient(CliUser(Path(sys.argv[1]))).get("/skipped").text)
"""


def insert_line(path, pattern, line):
    source, match_count = re.subn(
        pattern, lambda match: f"{match[0]}{line}\n", path.read_text(), count=1, flags=re.M
    )
    assert match_count == 1, f"{path.name} has no {pattern}"
    path.write_text(source)


@pytest.fixture(scope="module")
def run_python(tmp_path_factory):
    """A function that runs Python with the extended source, and returns its standard output."""
    root = tmp_path_factory.mktemp("extended")
    for directory in ("workers", "sql", "dags"):
        shutil.copytree(REPOSITORY_ROOT / directory, root / directory)
    package = root / "workers" / "pressgauge"
    for match in NEW_FILE_PATTERN.finditer(RECIPES):
        path = package / match["path"]
        path.parent.mkdir(exist_ok=True)
        path.write_text(match["content"])
    lines_by_path = {match["path"]: match["line"] for match in REGISTRATION_PATTERN.finditer(RECIPES)}
    assert lines_by_path.keys() == INSERTION_PATTERNS.keys()
    for name, line in lines_by_path.items():
        insert_line(package / name, INSERTION_PATTERNS[name], f"    {line}")
    insert_line(
        package / "jobs/criteria/weighing.py",
        r"^import logging\n",
        "from pressgauge.jobs.criteria import rarity",
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(root / "workers"), str(REPOSITORY_ROOT)])}

    def run_subprocess(*arguments):
        process = subprocess.run(
            [sys.executable, *map(str, arguments)], env=environment, capture_output=True, text=True
        )
        assert process.returncode == 0, process.stderr
        return process.stdout

    return run_subprocess


@pytest.fixture(scope="module")
def extended_user(new_user, run_python):
    """A user whose workspace the extended source has scored. One article is long, and one row was skipped."""
    user = new_user()
    long_article = news.make_article("sport", 900, text="The striker scored a goal. " * 100)
    user.import_rows([*news.make_articles(320), long_article, {"source": "empty.example"}])
    run_python("-m", "pressgauge", "run", "--workspace", user.directory)
    return user


def test_the_language_recipe_lemmatizes_esperanto(run_python):
    script = "from pressgauge.text.lemmas import lemmatize; print(*lemmatize(['Grandajn hundojn'], 'eo'))"
    assert run_python("-c", script) == "granda hundo\n"


def test_the_topic_weight_recipe_is_named_in_explanations(extended_user, run_python):
    url = news.make_article("crime", 0)["url"]
    output = run_python("-m", "pressgauge", "explain", url, "--json", "--workspace", extended_user.directory)
    explanations = json.loads(output)["explanations"]
    assert "rarity" in json.dumps(explanations["significance"])
    assert "rarity" not in json.dumps(explanations["negativity"])


def test_the_page_recipe_lists_skipped_rows_and_is_in_the_menu(extended_user, run_python):
    html = run_python("-c", RENDER_PAGE_SCRIPT, extended_user.directory)
    assert re.search(r'<a href="[^"]*/skipped" aria-current="page">Skipped</a>', html)
    assert re.search(r"<p>.*\.jsonl: .* \(1\)</p>", html)


def test_the_feature_recipe_tags_indexes_and_counts_articles(extended_user, run_python):
    output = run_python("-m", "pressgauge", "lengths", "--workspace", extended_user.directory)
    assert output == "long: 1\nshort: 320\n"
