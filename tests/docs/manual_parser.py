"""Reads the manual: its blocks, inline code, links and tables, and which of its examples can run."""

import re
import shlex
import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from markdown_it import MarkdownIt

REPOSITORY_ROOT = Path(__file__).parents[2]

# These start Airflow, need a Kibana or root, or would add real outlets.
_SKIPPED_COMMAND_PATTERN = re.compile(r"pressgauge (up|demo|service|kibana install|source import)\b")


@dataclass(frozen=True)
class CodeBlock:
    language: str
    text: str

    @property
    def commands(self):
        """The words of each command of a shell block."""
        lines = self.text.replace("\\\n", "").splitlines()
        return [words for line in lines if (words := shlex.split(line, comments=True))]

    def is_runnable_with(self, *programs):
        return (
            self.language == "sh"
            and all(words[0] in programs for words in self.commands)
            and not _SKIPPED_COMMAND_PATTERN.search(self.text)
        )


@dataclass(frozen=True)
class ManualPage:
    path: Path

    def __str__(self):
        return str(self.path.relative_to(REPOSITORY_ROOT))

    @cached_property
    def tokens(self):
        return MarkdownIt("commonmark").enable("table").parse(self.path.read_text())

    @property
    def code_blocks(self):
        return [
            CodeBlock(token.info, token.content)
            for token in self.tokens
            if token.type in ("fence", "code_block")
        ]

    @property
    def inline_code(self):
        return [token.content for token in self._inline_tokens if token.type == "code_inline"]

    @property
    def links(self):
        targets = [token.attrs.get("href") or token.attrs.get("src") for token in self._inline_tokens]
        return [*filter(None, targets), *re.findall(r'<img src="(.+?)"', self.path.read_text())]

    @property
    def anchors(self):
        """The headings' anchors, as GitHub generates them."""
        headings = [
            self.tokens[index + 1] for index, token in enumerate(self.tokens) if token.type == "heading_open"
        ]
        texts = ["".join(child.content for child in heading.children) for heading in headings]
        return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts}

    @property
    def table_rows(self):
        """Each row of each table, by its columns' names, with the heading above it."""
        rows, heading, columns, cells = [], "", [], []
        for token, next_token in zip(self.tokens, self.tokens[1:], strict=False):
            if token.type == "heading_open":
                heading = next_token.content
            elif token.type in ("th_open", "td_open"):
                cells.append(next_token.content)
            elif token.type == "tr_close":
                if next_token.type == "thead_close":
                    columns = cells
                else:
                    rows.append((heading, dict(zip(columns, cells, strict=True))))
                cells = []
        return rows

    @property
    def _inline_tokens(self):
        return [child for token in self.tokens for child in token.children or ()]


def get_manual_page(name):
    return ManualPage(REPOSITORY_ROOT / "docs" / f"{name}.md")


MANUAL_PAGES = [
    ManualPage(path)
    for path in (
        *(REPOSITORY_ROOT / f"{name}.md" for name in ("README", "CONTRIBUTING", "CHANGELOG")),
        *sorted((REPOSITORY_ROOT / "docs").glob("*.md")),
    )
]


def merge_toml_example(settings, example):
    """Return the TOML text `settings` as a dictionary, with the TOML text `example` merged into it."""

    def merge_tables(table, example_table):
        return table | {
            key: merge_tables(table.get(key, {}), value) if isinstance(value, dict) else value
            for key, value in example_table.items()
        }

    return merge_tables(tomllib.loads(settings), tomllib.loads(example))
