"""Tests of reading lists of sources."""

import io

import pytest

from pressgauge.errors import UserError
from pressgauge.importers.file_import import BadRow
from pressgauge.importers.source_lists import STARTER_LISTS, SourceListEntry, read_sources
from pressgauge.table_writers import write_xlsx

OPML = """
<?xml version="1.0" encoding="{}"?>
<opml version="1.0"><head><title>Feeds</title></head><body>
<outline text="News"><outline text="Empty folder"/><outline text="Local">
<outline type="rss" text="Новости города &amp; области" xmlUrl="https://a.test/rss?x=1&section=2" htmlUrl="https://a.test/"/>
</outline></outline>
<outline title='B & <C>' xmlurl='feed://b.test/atom'></outline>
<outline type="rss" text="Local file" xmlUrl="file:///feed.xml"/>
</body></opml>
"""


def read_entries(directory, content):
    (directory / "list").write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_sources(directory / "list"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1251"])
def test_malformed_opml_is_read_in_any_encoding(tmp_path, encoding):
    first, second, bad_row = read_entries(tmp_path, OPML.format(encoding).encode(encoding))
    assert first == SourceListEntry(
        "line 5, entry 1", "https://a.test/rss?x=1&section=2", "Новости города & области", {}
    )
    assert (second.url, second.name, bad_row.location) == (
        "https://b.test/atom",
        "B & <C>",
        "line 8, entry 3",
    )


def test_truncated_opml_ends_with_a_bad_row(tmp_path):
    first, bad_row = read_entries(tmp_path, OPML.partition("xmlurl")[0])
    assert (type(first), "cut short" in bad_row.reason) == (SourceListEntry, True)


def test_optional_table_columns_are_validated(tmp_path):
    rows = ["Name;Link;Time zone;Language;Corpus", "A;a.test;asia/almaty;RU;posts", ";https://www.b.test/"]
    first, second, *bad_rows = read_entries(
        tmp_path, "\n".join([*rows, "C;c.test;Almaty", "D;d.test;;Klingon", "E;"])
    )
    expected_fields = {"timezone": "Asia/Almaty", "language": "ru", "corpus": "posts"}
    assert (first, second.name) == (SourceListEntry("line 2", "https://a.test", "A", expected_fields), "")
    assert [row.reason.partition(":")[0] for row in bad_rows] == ["timezone", "language", "url"]


def test_a_workbook_is_read(tmp_path):
    file = io.BytesIO()
    write_xlsx(file, {"url": str}, [("https://a.test/",)])
    assert [row.url for row in read_entries(tmp_path, file.getvalue())] == ["https://a.test/"]


def test_one_url_per_line_is_read(tmp_path):
    first, bad_row, last = read_entries(
        tmp_path, "\ufeff# ours\r\nhttps://a.test/?a=1,2\r\n\r\nnot one\r\n b.test/news "
    )
    assert (first.url, last.url) == ("https://a.test/?a=1,2", "https://b.test/news")
    assert (type(bad_row), bad_row.location) == (BadRow, "line 4")


@pytest.mark.parametrize(
    ("build_content", "message"),
    [
        (lambda: '<!DOCTYPE opml [<!ENTITY a "b">]><opml><outline xmlUrl="&a;"/></opml>', "entities"),
        (lambda: "https://a.test/,A\nhttps://b.test/,B\n", "no column is named `url`"),
        (lambda: "<html></html>", "not OPML"),
        (lambda: "name,site\na,b\n", "no column is named `url`"),
        (lambda: "a.test\n" * 1_500_000, "too long"),
    ],
)
def test_an_invalid_list_is_rejected(tmp_path, build_content, message):
    with pytest.raises(UserError, match=message):
        read_entries(tmp_path, build_content())


@pytest.mark.parametrize("path", STARTER_LISTS.values(), ids=STARTER_LISTS)
def test_starter_lists_name_each_outlet_once_with_its_zone(path):
    outlets = list(read_sources(path))
    assert len({outlet.url for outlet in outlets if "timezone" in outlet.fields}) == len(outlets) >= 15
