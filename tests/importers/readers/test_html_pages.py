"""Tests of reading directories, single documents and WARC files."""

import gzip
import shutil
import subprocess
import sys
from random import Random
from zoneinfo import ZoneInfo

import pytest

from pressgauge.importers.file_import import BadRow, read_articles

BODY = "".join(
    f"<p>The council met on day {day} and agreed, after a long debate, to mend the old bridge by spring.</p>"
    for day in range(8)
)


def build_page(head=""):
    date_tag = '<meta property="article:published_time" content="2020-08-06T12:00:00">'
    return (
        f"<!DOCTYPE html><html><head><title>Bridge to be mended</title>{date_tag}{head}</head>"
        f"<body><article><h1>Bridge to be mended</h1>{BODY}</article></body></html>"
    ).encode()


def build_warc_record(record_type, url, block):
    head = (
        f"WARC/1.0\r\nWARC-Type: {record_type}\r\nWARC-Target-URI: {url}\r\n"
        f"Content-Type: application/http; msgtype={record_type}\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


def build_warc_response(url, body, status=200, headers="Content-Type: text/html; charset=utf-8"):
    return build_warc_record("response", url, f"HTTP/1.1 {status} X\r\n{headers}\r\n\r\n".encode() + body)


def write_and_read_directory(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
    return list(read_articles(directory, ZoneInfo("Asia/Almaty")))


def test_a_directory_is_read_in_name_order(tmp_path):
    (tmp_path / "link.txt").symlink_to(tmp_path / "z.txt")
    files = {
        "z.txt": b"One line",
        "b/page.txt": build_page(),
        "b/empty.html": b"<html></html>",
        "a.TXT": "Цены\r\n\r\nХлеб подорожал.\r\nМолоко тоже.".encode("utf-16"),
        "c.png": b"\x89PNG\0",
        ".git/hidden.txt": b"a",
    }
    first, empty, html, image, link, last = write_and_read_directory(tmp_path, files)
    assert (first.article.title, first.article.text) == ("Цены", "Хлеб подорожал.\nМолоко тоже.")
    assert [row.location for row in (empty, image, link)] == ["b/empty.html", "c.png", "link.txt"]
    assert (html.article.title, html.article.date_from) == ("Bridge to be mended", "page")
    assert html.article.published_at.isoformat() == "2020-08-06T12:00:00+06:00"
    assert (last.article.title, last.article.text, last.article.date_from) == ("", "One line", None)


def test_an_id_is_stable_when_the_directory_moves_or_the_file_is_edited(tmp_path):
    [original_row] = write_and_read_directory(tmp_path / "here/may", {"1.txt": b"A"})
    shutil.move(tmp_path / "here", tmp_path / "there")
    [edited_row] = write_and_read_directory(tmp_path / "there/may", {"1.txt": b"B"})
    [single_file_row] = read_articles(tmp_path / "there/may/1.txt", ZoneInfo("UTC"))
    [other_directory_row] = write_and_read_directory(tmp_path / "there/june", {"1.txt": b"C"})
    assert (
        original_row.article.id
        == edited_row.article.id
        == single_file_row.article.id
        != other_directory_row.article.id
    )


def test_a_single_file_format_is_detected_from_its_content(file_reader):
    assert file_reader(build_page(), "page.csv")[0].article.title == "Bridge to be mended"
    prose = "They changed the font, title, and price.\nNobody noticed."
    assert file_reader(prose, "a.txt")[0].article.text == prose
    rows = file_reader("title\ttext\na\tb\nc\td".encode("utf-16"), "a.txt")
    assert [row.article.text for row in rows] == ["b", "d"]


@pytest.mark.parametrize(
    "serialize",
    [
        b"".join,
        lambda records: gzip.compress(b"".join(records)),
        lambda records: b"".join(map(gzip.compress, records)),
    ],
)
def test_an_archive_gives_its_pages_and_counts_the_other_responses(file_reader, serialize):
    compressed_page = gzip.compress(build_page('<link rel="canonical" href="https://a.test/">'))
    chunked_body = f"{len(compressed_page):x}\r\n".encode() + compressed_page + b"\r\n0\r\n\r\n"
    gzip_headers = "Content-Type: text/html\r\nContent-Encoding: gzip"
    records = [
        build_warc_record("request", "https://a.test/1", b"GET /1 HTTP/1.1\r\n\r\n"),
        build_warc_response("<https://a.test/1>", build_page()),
        build_warc_response("https://a.test/a.png", b"\x89PNG", headers="Content-Type: image/png"),
        build_warc_response("https://a.test/gone", build_page(), status=404),
        build_warc_response("https://a.test/bomb", gzip.compress(bytes(21_000_000), 1), headers=gzip_headers),
        build_warc_response(
            "https://a.test/2", chunked_body, headers=f"{gzip_headers}\r\nTransfer-Encoding: chunked"
        ),
    ]
    first, image, gone, bomb, second = file_reader(serialize(records))
    assert [row.article.url for row in (first, second)] == ["https://a.test/1", "https://a.test/2"]
    assert first.article.text == second.article.text
    assert (image.location, image.reason) == ("record 3, https://a.test/a.png", "it is not HTML")
    assert (gone.reason, "limit" in bomb.reason) == ("the site answered 404", True)


def test_a_canonical_url_is_used_only_if_it_identifies_an_article(file_reader):
    canonical_paths = ["/bridge-to-be-mended", "/?id=7", "/world-news/", "/?lang=en"]
    pages = [build_page(f'<link rel="canonical" href="https://a.test{path}">') for path in canonical_paths]
    rows = file_reader(b"".join(build_warc_response("https://a.test/amp", page) for page in pages))
    assert [row.article.url.removeprefix("https://a.test") for row in rows] == [
        *canonical_paths[:2],
        "/amp",
        "/amp",
    ]


def test_a_truncated_page_is_a_bad_row(file_reader):
    [row] = file_reader(build_warc_response("https://a.test/1", build_page())[:-200])
    assert isinstance(row, BadRow)


@pytest.mark.parametrize(
    "corrupt", [lambda archive: archive + b"rubbish\r\n" * 9, lambda archive: gzip.compress(archive)[:-50]]
)
def test_pages_before_the_damage_are_kept(file_reader, corrupt):
    image = build_warc_response(
        "https://a.test/a.png", Random(0).randbytes(3_000_000), headers="Content-Type: image/png"
    )
    first, *_, last = file_reader(corrupt(build_warc_response("https://a.test/1", build_page()) + image))
    assert (first.article.url, "cut short" in last.reason) == ("https://a.test/1", True)


def test_text_loads_no_heavy_library(tmp_path):
    (tmp_path / "a.txt").write_text("a")
    script = (
        "import sys, pathlib; from pressgauge.importers.file_import import read_records;"
        "print(len(list(read_records(pathlib.Path(sys.argv[1]), ['text']))),"
        "sys.modules.keys() & {'pyarrow', 'fastwarc', 'pressgauge.extraction'})"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "1 set()\n"
