"""The fixture that the reader tests share."""

from zoneinfo import ZoneInfo

import pytest

from pressgauge.importers.file_import import read_articles


@pytest.fixture(scope="module")
def file_reader(tmp_path_factory):
    """A function that writes `content` to a file `name` and returns its rows."""
    directory = tmp_path_factory.mktemp("files")

    def write_and_read_articles(content, name="news", **options):
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_articles(directory / name, ZoneInfo("Asia/Almaty"), **options))

    return write_and_read_articles
