"""Whatever the manual names exists: commands, options, settings, pages and anchors."""

import re
import shlex
from importlib.resources import files

import click
import pytest

from pressgauge.cli import main
from pressgauge.config.settings_file import SettingsFile
from tests.docs.manual_parser import MANUAL_PAGES, REPOSITORY_ROOT, get_manual_page, merge_toml_example

for_each_page = pytest.mark.parametrize("manual_page", MANUAL_PAGES, ids=str)

PAGES_BY_PATH = {page.path.resolve(): page for page in MANUAL_PAGES}
OTHER_PROGRAMS_OPTIONS = {"--volumes"}  # of `docker compose down`


def parse_command(words, command=main):
    """Parse `words` as `command` would, without opening files. A word in capitals stands for any value."""
    context = click.Context(command, **main.context_settings)
    values, remaining_words, _ = command.make_parser(context).parse_args(list(words))
    for parameter in command.params:
        parsed_value = values.get(parameter.name)
        for value in parsed_value if isinstance(parsed_value, list) else [parsed_value]:
            if isinstance(value, str) and not value.isupper() and not isinstance(parameter.type, click.Path):
                parameter.type.convert(value, parameter, context)
    if remaining_words and isinstance(command, click.Group):
        _, subcommand, remaining_words = command.resolve_command(context, remaining_words)
        parse_command(remaining_words, subcommand)
    elif remaining_words:
        raise click.UsageError(f"too many arguments: {remaining_words}")


def iter_documented_commands(manual_page):
    lines = [words for block in manual_page.code_blocks if block.language == "sh" for words in block.commands]
    for code in manual_page.inline_code:
        if code.startswith(("pressgauge ", "docker compose run ")):
            lines.append(shlex.split(code))
        elif " " in code and code.split()[0] in main.list_commands(None) and "=" not in code:
            lines.append(["pressgauge", *shlex.split(code)])
    for words in lines:
        if words[:4] == ["docker", "compose", "run", "--rm"]:
            words = words[4:]
        if words[0] == "pressgauge":
            yield words[
                1 : next((index for index, word in enumerate(words) if word in ("|", ">", "&&")), None)
            ]


def list_options(command):
    option_names = {
        name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)
    }
    names = command.list_commands(None) if isinstance(command, click.Group) else []
    return option_names.union(["--help"], *(list_options(command.get_command(None, name)) for name in names))


@pytest.mark.parametrize(
    "line",
    ["serch", "source ad URL", "run --since DAY", "fit --engine fast", "rescore now", "run --to March"],
)
def test_the_parser_refuses_what_the_command_would(line):
    with pytest.raises(click.UsageError):
        parse_command(line.split())


@for_each_page
def test_commands_and_options_exist(manual_page):
    for words in iter_documented_commands(manual_page):
        try:
            parse_command(words)
        except click.UsageError as error:
            pytest.fail(f"pressgauge {shlex.join(words)}: {error.format_message()}")
    documented_names = {code.split()[0] for code in manual_page.inline_code if re.match(r"--\w", code)}
    assert documented_names - OTHER_PROGRAMS_OPTIONS <= list_options(main)


@for_each_page
def test_toml_is_valid_settings_and_python_compiles(manual_page):
    starter = files("pressgauge.config").joinpath("starter.toml").read_text()
    examples = [block.text for block in manual_page.code_blocks if block.language == "toml"]
    for count in range(len(examples)):
        # A later example may build on the criterion of an earlier one.
        earlier_criteria = "".join(
            example for example in examples[:count] if example.startswith("[criteria.")
        )
        SettingsFile.model_validate(merge_toml_example(starter + earlier_criteria, examples[count]))
    for block in manual_page.code_blocks:
        if block.language == "python":
            compile(block.text, str(manual_page), "exec")


@for_each_page
def test_links_resolve(manual_page):
    for link in manual_page.links:
        if "://" not in link:
            name, _, anchor = link.partition("#")
            target = (manual_page.path.parent / name if name else manual_page.path).resolve()
            assert target.exists(), link
            assert not anchor or anchor in PAGES_BY_PATH[target].anchors, link


@for_each_page
def test_named_scripts_exist(manual_page):
    for name in re.findall(r"\b(?:benchmarks|tests|dags|workers)/[\w/]+\.py\b", manual_page.path.read_text()):
        assert (REPOSITORY_ROOT / name).exists(), name


def test_the_readme_lists_every_page():
    readme, *other_pages = MANUAL_PAGES
    assert {str(page) for page in other_pages} <= set(readme.links)


def test_the_readmes_figures_are_the_measured_ones():
    readme, number_pattern = MANUAL_PAGES[0], r"\d+(?:[.,]\d+)*"
    rows = [row for heading, row in readme.table_rows if heading == "Figures"]
    assert rows
    for row in rows:
        (anchor,) = re.findall(r"measurements\.md#([\w-]+)", row[""])
        title = anchor.replace("-", " ")
        section = re.search(
            rf"^(#+) {title}\n(.*?)(?=^\1 |^## |\Z)",
            get_manual_page("measurements").path.read_text(),
            re.I | re.M | re.S,
        )
        readme_figures = re.findall(rf"\b{number_pattern}\b", f"{row['Pressgauge']} {row['Beside']}")
        assert set(readme_figures) <= set(re.findall(number_pattern, section[2])), row


def test_the_pages_that_the_code_names_exist():
    sources = [REPOSITORY_ROOT / "docker-compose.yml"]
    for directory in ("workers", "dags", "plugins", "docker"):
        sources += [
            path
            for path in (REPOSITORY_ROOT / directory).rglob("*")
            if path.suffix in (".py", ".toml", ".html")
        ]
    documented_names = {
        name for path in sources for name in re.findall(r"\bdocs/[\w-]+\.md", path.read_text())
    }
    assert documented_names
    assert documented_names <= {str(page) for page in MANUAL_PAGES}
