"""A release's commands, options, routes, settings and Python examples still exist."""

import shlex

import pytest
from markdown_it import MarkdownIt

from tests.upgrade.comparison import assert_compatible
from tests.upgrade.interfaces import DESCRIBERS


@pytest.mark.parametrize("interface", DESCRIBERS)
def test_the_interface_keeps_its_names(release, interface):
    assert_compatible(release.read_json(interface), DESCRIBERS[interface]())


def test_the_notebook_examples_run(release, upgraded, monkeypatch, capsys):
    monkeypatch.chdir(upgraded.directory)
    namespace, output = {}, None
    for block in MarkdownIt().parse((release.directory / "python.md").read_text()):
        if block.info == "sh":
            upgraded.run_command(*shlex.split(block.content)[1:])
        elif block.info == "python":
            capsys.readouterr()
            exec(block.content, namespace)
            output = capsys.readouterr().out
        elif block.info == "text":
            assert output == block.content
    assert namespace["outlets"].articles.sum() > 300
    assert (namespace["highest"].score > 0.9).all()
    assert namespace["categories"][0] == "sport"
    exported_article = release.read_json("outputs")["export --format=jsonl"][0]
    assert exported_article.keys() <= set(namespace["negative"].columns)
