"""The walk-through, from an empty directory."""

from pathlib import Path

import openpyxl

from tests.docs.manual_parser import get_manual_page


def test_the_walk_through_ends_with_scored_articles(example_runner, user, tmp_path, monkeypatch):
    # The shared servers, since starting new ones would take longer than the rest of the test.
    servers = user.open_workspace().servers
    for setting in ("database_url", "search_url", "index_prefix"):
        monkeypatch.setenv(f"PRESSGAUGE_{setting.upper()}", getattr(servers, setting))
    monkeypatch.chdir(tmp_path)

    outputs, skipped_commands = {}, []
    for block in get_manual_page("getting-started").code_blocks:
        if block.language == "toml":
            example_runner.apply_settings(block.text)
        elif not block.is_runnable_with("pressgauge", "mkdir", "cd"):
            skipped_commands.append(" ".join(block.commands[-1]))
        else:
            for words in block.commands:
                match words:
                    case ["mkdir", directory]:
                        Path(directory.removeprefix("~/")).mkdir()
                    case ["cd", directory]:
                        monkeypatch.chdir(directory.removeprefix("~/"))
                    case _:
                        outputs[" ".join(words[1:])] = example_runner.run_command(words)

    assert skipped_commands == ["source .venv/bin/activate", "pressgauge up"]
    assert "healthy" in outputs["source list"]
    assert "Twelve killed" in outputs["search"].splitlines()[1]
    assert "Rents soar" in outputs["search --by housing"].splitlines()[1]
    assert "Twelve killed" in Path("digest.html").read_text()
    titles = [row[3] for row in openpyxl.load_workbook("negative.xlsx").active.values]
    assert "Twelve killed as flood destroys hospital" in titles
    assert not any("cup" in title for title in titles)
