"""Records the fixtures of the installed release: `python -m tests.upgrade.generate_fixtures NAME`."""

import argparse
import json
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import tomlkit

from pressgauge.shipped import shipped
from tests.upgrade import interfaces, internals, sample_data
from tests.upgrade.client import WorkspaceClient, run_command
from tests.upgrade.release import RELEASES_DIRECTORY, Release
from tests.upgrade.replay import capture_output, capture_writes
from tests.upgrade.site_server import SITE_URL, serve_site

WEEK = "--from 2024-03-01 --to 2024-03-07"
MARCH_URL = "https://civic.example/march"
REVISED_URL = "https://grim.example/en/crime/0"

SETUP_COMMANDS = [
    "import articles.jsonl invalid.jsonl",
    "import posts.jsonl --corpus posts",
    "import reference.jsonl --reference astronomy",
    f"source add {SITE_URL}/daily/feed.xml --name 'The Daily'",
    f"source add {SITE_URL}/blocked/feed.xml --name 'The Blocked'",
    f"run {WEEK}",
    "import revised.jsonl",
    "remove https://merry.example/en/sport/1 --yes",
    "remove --outlet 'The Other' --yes",
    "ratings add ratings-analyst.csv --rater analyst",
    "ratings add ratings-rater.csv --rater rater",
    "topics rename en-1 'Renamed topic'",
    "teach negativity labels.jsonl",
    "fit --topics 8 --language en",
    "problems label social famine drought --rater analyst",
    "problems label event juba --rater rater",
    "perspective add water water.jsonl --topics 2",
    "perspective review water review.csv",
    "categories train --language en --rounds 1",
    "categories merge Leisure sport garden",
    "categories train --language en",
    "categories train --language ru --method published",
    f"events label protest {MARCH_URL} yes",
    "events train flood floods.jsonl --variant lemmas --level sentence",
    "events train flood",
    "events use flood 2",
    "searches add famine famine",
    "searches add crime 'police AND negativity > 0.5' --threshold 2",
    "digest --send --to 2024-03-07",
    "run",
]

# These change nothing. Their keys and values are compared.
READ_COMMANDS = [
    "ahp --json",
    "categories apply unseen.jsonl",
    "categories evaluate late.jsonl --json",
    "categories list --json",
    "categories sections --json",
    "categories show --json",
    "categories show Leisure --language en --json",
    "categories versions --json",
    "digest --to 2024-03-07 --json",
    "digest --from 2024-03-05 --to 2024-03-06 --json",
    "events counts protest --json",
    "events counts protest --by both",
    "events detect flood floods.jsonl",
    "events detect protest unseen.jsonl",
    "events list --json",
    "events show protest --json",
    "events versions flood --json",
    "events versions protest --json",
    f"explain {REVISED_URL} --json",
    "export --format=csv",
    "export --format=jsonl",
    "extract page.html",
    "index check --json",
    "models --json",
    "outlets --json",
    "outlets --groups --json",
    "perspective articles water 1 --json",
    "perspective lexicon water --json",
    "perspective list --json",
    "perspective map water --json",
    "perspective rank water reservoirs.jsonl --json",
    "perspective show water --json",
    "perspective show water 1 --json",
    "problems --last --json",
    "problems labels --json",
    "problems show en-1 --json",
    "ratings list --json",
    "score unseen.jsonl",
    "search 'event:protest' --fold --by negativity --json",
    "search --saved famine --by negativity --limit 50 --json",
    "searches list --json",
    f"show {MARCH_URL} --json",
    f"show {REVISED_URL} --json",
    "skipped",
    "skipped --json",
    "skipped 'The Daily'",
    "skipped 'The Daily' --json",
    "source list --json",
    "topics --json",
    "topics show en-1 --json",
    "users list --json",
]

# These write, train, or depend on the machine. They run in order, and only their keys are compared.
WRITE_COMMANDS = [
    "status --json",
    "doctor --json",
    "import late.jsonl",
    "remove https://merry.example/en/sport/5 --yes",
    f"source preview {SITE_URL}/weekly/feed.xml --json",
    f"source add {SITE_URL}/weekly/feed.xml --name 'The Weekly'",
    f"run {WEEK}",
    "fit --topics 6 --language en --json",
    "tune --topics 4 --language en --json",
    "validate negativity --json",
    "problems label event murder police victim suspect prison gunman detective daegu suwon --rater analyst",
    "problems label event murder police victim suspect prison baidoa bucharest lagos --rater rater",
    "problems label social famine drought suicide depression corruption bribery gunman --rater rater",
    "problems --json",
    "problems evaluate --learner bayes --ensemble alone --features F1+F2+F3 --leave-out --repeats 1 --json",
    "perspective add supply water.jsonl --topics 2 --json",
    "perspective sheet supply {output_directory}/review.csv --json",
    "perspective review supply review.csv --json",
    "perspective rebuild supply --json",
    "perspective evaluate supply reservoirs.jsonl --json",
    "perspective remove supply --json",
    "categories train --language en --json",
    "categories train --language en --method published --json",
    "events train protest marches.jsonl --json",
    "events train flood marches.jsonl --variant no-names --level sentence --json",
    "events table marches.jsonl --abroad marches-abroad.jsonl --json",
    "events table marches.jsonl --abroad marches-abroad.jsonl",
    "digest --send --to 2024-03-06",
]

WORKBENCH_PAGES = [
    "/",
    "/articles/{article_id}",
    "/categories",
    "/criteria",
    "/label",
    "/outlets",
    "/perspectives",
    "/problems",
    "/problems/en-1",
    "/rate",
    "/search?q=police&min.negativity=0.5&max.negativity=1",
    "/sources",
    "/topics",
    "/topics/en-1",
]

ENCODER_SETUP_COMMANDS = ["import late.jsonl", "teach negativity labels.jsonl", "run"]


@contextmanager
def create_workspace():
    """Yield the directory of a new workspace, and stop its embedded servers afterwards."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        run_command(directory, "init")
        try:
            yield directory
        finally:
            run_command(directory, "down")


def connect_client(directory):
    """Start the embedded Postgres and search server of the workspace in `directory`."""
    return WorkspaceClient(directory, *internals.start_servers(directory), "pressgauge")


def edit_settings(directory):
    """Switch the encoder off, and retention too, so that the fixture does not expire."""
    path = directory / "pressgauge.toml"
    settings = tomlkit.parse(path.read_text() + sample_data.EXTRA_SETTINGS)
    settings["scoring"]["encoder"] = ""
    settings["crawling"]["keep_pages_days"] = settings["retention"]["versions_days"] = 36_500
    settings["outlets"]["merge"]["Korea Desk"] = ["daegu.example", "suwon.example"]
    settings["outlets"]["groups"]["local"] = ["civic.example", "merry.example"]
    settings["outlets"]["groups"]["tabloid"] = ["grim.example"]
    path.write_text(tomlkit.dumps(settings))


def record_files(client, release):
    """Copy the workspace's files. The state files of servers lose the values that identify this machine."""
    state_directory = client.directory / ".pressgauge"
    output_directory = release.directory / "workspace"
    (output_directory / ".pressgauge").mkdir(parents=True)
    for name in ("pressgauge.toml", ".pressgauge/people.json"):
        shutil.copyfile(client.directory / name, output_directory / name)
    states = {path.name: json.loads(path.read_text()) for path in sorted(state_directory.glob("*.json"))}
    blanks = {"path": "", "inode": 0, "mark": "", "births": {}}
    release.write_json(
        "server_states", {name: state | blanks for name, state in states.items() if "port" in state}
    )


def record_workspace(release):
    with create_workspace() as directory:
        edit_settings(directory)
        client = connect_client(directory)
        roles = {"analyst": "editor", "rater": "rater"}
        passwords = {
            name: client.run_command("users", "add", name, "--role", roles[name]).strip() for name in roles
        }
        release.write_json("passwords", passwords)
        for command_line in SETUP_COMMANDS:
            print(command_line)
            capture_output(client, release, command_line)
        # An import stores the file's absolute path, which is specific to this machine.
        client.execute_sql("UPDATE skips SET origin = '/inputs/invalid.jsonl'")
        workbench = internals.create_workbench_client(directory)
        assert workbench.post("/criteria/accuracy", data={"name": "negativity"}).is_success
        with serve_site(release.read_json("site")):
            release.write_json("airflow", client.run_airflow_tasks())

        record_files(client, release)
        client.run_command("backup", release.directory / "backup.zip")
        release.write_compressed("database.sql", client.dump_database())
        release.write_json("indices", client.dump_indices())
        release.write_json("outputs", {line: capture_output(client, release, line) for line in READ_COMMANDS})
        [(article_id,)] = client.execute_sql(f"SELECT id FROM articles WHERE url = '{MARCH_URL}'")
        release.write_json("pages", [path.format(article_id=article_id) for path in WORKBENCH_PAGES])

        client.run_command("rollback")
        release.write_json("export_after_rollback", capture_output(client, release, "export"))
        release.write_json("writes", capture_writes(client, release, WRITE_COMMANDS))


def record_encoder_workspace(release):
    """Record a minimal workspace with the default encoder, whose stored scorer has additional keys."""
    with create_workspace() as directory:
        (directory / "pressgauge.toml").write_text(sample_data.ENCODER_SETTINGS)
        client = connect_client(directory)
        for command_line in ENCODER_SETUP_COMMANDS:
            capture_output(client, release, command_line)
        client.run_command("backup", release.directory / "encoder_backup.zip")
        release.write_json("encoder_scores", capture_output(client, release, "score late.jsonl"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the release's tag or commit; it must not be pinned yet")
    release = Release(RELEASES_DIRECTORY / parser.parse_args().name)
    for variable in [name for name in os.environ if name.startswith("PRESSGAUGE_")]:
        del os.environ[variable]
    release.directory.mkdir(parents=True)
    sample_data.write_inputs(release.directory / "inputs")
    release.write_json("site", sample_data.build_site())
    shutil.copyfile(shipped("dags").parent / "docs" / "python.md", release.directory / "python.md")
    for name, describe_interface in interfaces.DESCRIBERS.items():
        release.write_json(name, describe_interface())
    record_workspace(release)
    record_encoder_workspace(release)
    (release.directory / "inputs" / "articles.jsonl").unlink()  # large, and no test reads it


if __name__ == "__main__":
    main()
