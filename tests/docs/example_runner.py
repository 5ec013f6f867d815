"""Runs the manual's examples in the current directory, as its reader would."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

import tomlkit
from click.testing import CliRunner

from pressgauge.cli import main
from tests.crawler.mock_site import MockSite
from tests.docs import example_files
from tests.docs.manual_parser import merge_toml_example

# The others name servers, or would change how every later example works.
_APPLIED_SETTING_KEYS = {"criteria", "classes", "outlets", "events", "sources", "timezone"}


@dataclass
class ExampleRunner:
    site: MockSite  # what the manual calls https://example.org/

    def apply_settings(self, example):
        if tomllib.loads(example).keys() <= _APPLIED_SETTING_KEYS:
            path = Path("pressgauge.toml")
            path.write_text(tomlkit.dumps(merge_toml_example(path.read_text(), self._rewrite_urls(example))))

    def run_command(self, words):
        """Run the command `words` and return its output. Confirm any prompt, and fill in any sheet that it writes."""
        words = words[: words.index(">")] if ">" in words else words
        expanded_words = [
            argument for word in words[1:] for argument in (Path().glob(word) if "/*" in word else [word])
        ]
        arguments = [self._rewrite_urls(str(argument)) for argument in expanded_words]
        result = CliRunner().invoke(main, arguments, input="y\n", catch_exceptions=False)
        assert result.exit_code == 0, f"{' '.join(words)}\n{result.stderr}"
        if "sheet" in words or "--suggest" in words:
            example_files.fill_sheet(Path(words[-1]))
        return result.stdout

    def _rewrite_urls(self, example):
        local_example = example.replace("https://example.org/", self.site.url)
        assert set(re.findall(r"\w+://[^/\s]*/?", local_example)) <= {self.site.url}, (
            "an example names another site"
        )
        return local_example
