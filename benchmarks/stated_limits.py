"""The documented limits that `benchmarks.limits` checks, with a generator of input of any size for each.

Each `prepare_` function sets up its input, and returns the commands to run as lists of arguments.
"""

# ruff: noqa: E501  # the table is easier to read with one limit on a line

import gzip
import io
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow
import pyarrow.parquet

from pressgauge import table_writers
from tests import news
from tests.crawler import mock_site
from tests.crawler.mock_site import MockResponse, MockSite

MB = 2**20
GB = 2**30
JSON_ROW = '{"title": "Flood hits town", "published_at": "2024-05-06"}'
ARTICLE_HTML = mock_site.make_article_html("Flood")
TERM_LINES = "\n".join(" ".join(news.THEME_WORDS["en"].values()).split()[:20]) + "\n"
BASE_SETTINGS = 'scoring.encoder = ""\ncrawling.timeout_seconds = 5\n[criteria.negativity]\n'


@dataclass
class LimitFixture:
    """The workspace directory and the mock site of one check."""

    directory: Path
    site: MockSite

    def __post_init__(self):
        self.prepare_settings("")

    def write_file(self, name, content):
        """Write `content`, text or bytes, to the relative path `name`, and return `name`."""
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def write_padded_file(self, name, content, size):
        """Write `content` padded with spaces to `size` bytes, and return `name`. Beyond 60 MB the file is sparse."""
        self.write_file(name, content.ljust(min(size, 60 * MB)))
        with (self.directory / name).open("ab") as file:
            file.truncate(size)
        return name

    def prepare_settings(self, extra_settings):
        """Write the base settings and `extra_settings`. Return a command that loads them."""
        self.write_file("pressgauge.toml", BASE_SETTINGS + extra_settings)
        return [["searches", "list"]]

    def prepare_import(self, content, *options):
        """Write `content` to a file. Return a command that imports it with `options`."""
        return [["import", self.write_file("news", content), *options]]

    def prepare_scored_command(self, *arguments):
        """Return commands that import and score one article, followed by the command `arguments`."""
        return [*self.prepare_import(JSON_ROW), ["rescore"], arguments]

    def prepare_preview(self, path, response):
        """Publish one article, and serve `response` at `path`. Return a command that previews the site's feed."""
        self.site.publish_article("/a/1", "Flood")
        self.site.pages[path] = response
        return [["source", "preview", self.site.build_url("/feed.xml")]]


def compress_repeated_text(prefix, text, repeat_count, suffix=""):
    """Return `prefix + text * repeat_count + suffix` in gzip format.

    Gzip members can be concatenated, so only one megabyte is compressed, whatever the total size.
    """
    repeats_per_block = max(1, MB // len(text))
    block_count, remainder = divmod(repeat_count, repeats_per_block)
    parts = [prefix, text * repeats_per_block, text * remainder + suffix]
    head, block, tail = (gzip.compress(part.encode()) for part in parts)
    return head + block * block_count + tail


def repeat_numbered_pattern(pattern, repeat_count):
    """Return `pattern` repeated `repeat_count` times, each formatted with its index."""
    return "".join(map(pattern.format, range(repeat_count)))


def build_workbook(last_row=2, padding_bytes=0):
    """Return an xlsx file of one article, a cell in column 47 of a later `last_row`, and `padding_bytes` spaces."""
    base_workbook = io.BytesIO()
    table_writers.write_xlsx(base_workbook, {"title": str}, [["Flood"]])
    extra_row = f'<row r="{last_row}"><c r="AU{last_row}"><v>1</v></c></row>' if last_row > 2 else ""
    sheet_end = extra_row + " " * padding_bytes + "</sheetData>"
    output = io.BytesIO()
    with ZipFile(base_workbook) as base_archive, ZipFile(output, "w", ZIP_DEFLATED) as archive:
        for name in base_archive.namelist():
            archive.writestr(name, base_archive.read(name).replace(b"</sheetData>", sheet_end.encode()))
    return output.getvalue()


def build_parquet(text_length):
    """Return a Parquet file of one row, whose text has `text_length` characters."""
    output = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"text": ["a" * text_length]}), output, compression="zstd")
    return output.getvalue()


def build_warc(padding_bytes):
    """Return a WARC file of one gzip-encoded article page that ends with `padding_bytes` spaces."""
    http_headers = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Encoding: gzip\r\n\r\n"
    response = http_headers + compress_repeated_text(ARTICLE_HTML, " ", padding_bytes)
    warc_headers = "WARC/1.0\r\nWARC-Type: response\r\nContent-Type: application/http; msgtype=response\r\n"
    return f"{warc_headers}Content-Length: {len(response)}\r\n\r\n".encode() + response + b"\r\n\r\n"


def prepare_nested_directories(fixture: LimitFixture, depth):
    """Prepare the import of one file that is `depth` directories deep."""
    fixture.write_file("news/" + "a/" * depth + "1.txt", "Flood")
    return [["import", "news"]]


def prepare_large_sitemap(fixture: LimitFixture, byte_count):
    """Prepare the preview of a sitemap that decompresses to about `byte_count` bytes."""
    # Entries are padded, because the protocol allows only 50,000 of them.
    entry = f"<url><loc>{fixture.site.build_url('/a/1')}</loc></url>".ljust(1000)
    sitemap = compress_repeated_text("<urlset>", entry, byte_count // 1000, "</urlset>")
    return fixture.prepare_preview("/feed.xml", sitemap)


def prepare_large_feed(fixture: LimitFixture, byte_count):
    """Prepare the preview of a feed that decompresses to about `byte_count` bytes."""
    entry = f"<item><link>/a/1</link><description>{'Flood. ' * 1400}</description></item>".ljust(10_000)
    feed = compress_repeated_text("<rss><channel>", entry, byte_count // 10_000, "</channel></rss>")
    return fixture.prepare_preview("/feed.xml", feed)


def prepare_sitemap_index(fixture: LimitFixture, sitemap_count):
    """Prepare the preview of an index of `sitemap_count` sitemaps."""
    paths = [f"/map{index}" for index in range(sitemap_count)]
    fixture.site.pages |= dict.fromkeys(paths, mock_site.make_sitemap({"/a/1": None}))
    return fixture.prepare_preview("/feed.xml", mock_site.make_sitemap_index(dict.fromkeys(paths)))


def prepare_redirect_chain(fixture: LimitFixture, redirect_count):
    """Prepare the preview of an article behind `redirect_count` redirects."""
    redirects = {
        f"/a/{hop}": MockResponse(status=302, headers={"Location": f"/a/{hop + 1}"})
        for hop in range(1, redirect_count + 1)
    }
    fixture.site.pages |= redirects | {f"/a/{redirect_count + 1}": ARTICLE_HTML}
    return fixture.prepare_preview("/a/1", redirects["/a/1"])


def prepare_slow_response(fixture: LimitFixture, seconds):
    """Prepare the preview of an article whose body takes `seconds` to arrive, one chunk per second."""

    def generate_chunks():
        for index in range(seconds):
            time.sleep(1)
            yield b" " if index else ARTICLE_HTML.encode() + b" "

    return fixture.prepare_preview("/a/1", MockResponse(generate_chunks()))


def prepare_retry_after(fixture: LimitFixture, seconds):
    """Prepare the preview of an article whose first response is status 429 with a Retry-After of `seconds`."""
    request_counter = count()

    def build_response():
        return ARTICLE_HTML if next(request_counter) else MockResponse("", 429, {"Retry-After": seconds})

    return fixture.prepare_preview("/a/1", build_response)


def prepare_section_pages(fixture: LimitFixture, page_count):
    """Prepare the crawl of a site that has no feed, and whose home page links to `page_count` section pages."""
    paths = ["/" + "".join(chr(ord("a") + int(digit)) for digit in str(index)) for index in range(page_count)]
    fixture.site.pages = dict.fromkeys(paths, mock_site.make_links_html("/a/1")) | {
        "/": mock_site.make_links_html(*paths),
        "/a/1": ARTICLE_HTML,
    }
    return [["source", "add", fixture.site.url], ["run"], ["source", "list"]]


def prepare_slow_rule(fixture: LimitFixture, tag_count):
    """Prepare the preview of a page with `tag_count` extra tags, under an XPath rule that takes cubic time."""
    fixture.prepare_settings(
        f'[[sources]]\nname = "A"\nurl = "{fixture.site.url}"\nrules.views = "//*[count(//*[count(//*)])]"'
    )
    return fixture.prepare_preview("/a/1", ARTICLE_HTML + "<br>" * tag_count)


def prepare_term_list(fixture: LimitFixture, file_name, content):
    """Prepare a scored workspace, and a perspective whose term list is `content` in the file `file_name`."""
    article_lines = "".join(json.dumps(row) + "\n" for row in news.make_articles(320))
    add_command = ["perspective", "add", "floods", "--terms", fixture.write_file(file_name, content)]
    return [*fixture.prepare_import(article_lines), ["rescore"], add_command]


@dataclass(frozen=True)
class LimitCase:
    """One limit, with an input size just within it and another far over it, in the unit that `name` gives."""

    name: str
    accepted_size: int
    rejected_size: int
    prepare_commands: Callable[[LimitFixture, int], list]  # only the last command is checked
    error_pattern: str  # a regular expression for the output at `rejected_size`
    success_pattern: str = ""  # a regular expression for the output at `accepted_size`


IMPORTED_PATTERN = "1 new"
STORED_PATTERN = "1 would be stored"
FOUND_PATTERN = "Showing 1 of"
RECORD_LIMIT_PATTERN = "limit of 20,000,000"
TOO_LARGE_PATTERN = "too large"

# fmt: off
LIMIT_CASES = [
    LimitCase("import: characters in a line", 19_999_000, 4 * GB, lambda fixture, size: fixture.prepare_import(compress_repeated_text('{"text": "', "a", size, '"}\n')), RECORD_LIMIT_PATTERN, IMPORTED_PATTERN),
    LimitCase("import: characters in a quoted cell", 19_999_000, 4 * GB, lambda fixture, size: fixture.prepare_import(compress_repeated_text('id,text\n1,"', "a" * 99 + "\n", size // 100, '"')), "runs past 20,000,000", IMPORTED_PATTERN),
    LimitCase("import: characters in a JSON value", 19_999_000, 4 * GB, lambda fixture, size: fixture.prepare_import(compress_repeated_text('[{"text": "', "a", size, '"}]')), RECORD_LIMIT_PATTERN, IMPORTED_PATTERN),
    LimitCase("import: characters in a Parquet row", 19_999_000, 200 * MB, lambda fixture, size: fixture.prepare_import(build_parquet(size)), RECORD_LIMIT_PATTERN, IMPORTED_PATTERN),
    LimitCase("import: bytes of a page in WARC", 19_990_000, 4 * GB, lambda fixture, size: fixture.prepare_import(build_warc(size)), RECORD_LIMIT_PATTERN, IMPORTED_PATTERN),
    LimitCase("import: bytes of a file in a directory", 19_999_000, 4 * GB, lambda fixture, size: [["import", Path(fixture.write_padded_file("news/1.txt", "Flood", size)).parent]], RECORD_LIMIT_PATTERN, IMPORTED_PATTERN),
    LimitCase("import: objects around JSON rows", 10, 100_000, lambda fixture, size: fixture.prepare_import('{"a":' * size + f"[{JSON_ROW}]" + "}" * size), "over 10 deep", IMPORTED_PATTERN),
    LimitCase("import: keys of such an object", 100_000, 2_000_000, lambda fixture, size: fixture.prepare_import("{" + repeat_numbered_pattern('"{}":0,', size) + f'"a":[{JSON_ROW}]}}'), "over 100,000 keys", IMPORTED_PATTERN),
    LimitCase("import: nesting within a row", 900, 1_000_000, lambda fixture, size: fixture.prepare_import('[{"title":"Flood","a":' + "[" * size + "]" * size + "}]"), "nested too deeply", IMPORTED_PATTERN),
    LimitCase("import: depth of directories", 50, 500, prepare_nested_directories, "over 50 deep", IMPORTED_PATTERN),
    LimitCase("import: rows above a header", 99, GB, lambda fixture, size: fixture.prepare_import(compress_repeated_text("", "a\n", size, "title\nFlood")), "no column is named", IMPORTED_PATTERN),
    LimitCase("import: columns", 16_384, 19_000_000, lambda fixture, size: fixture.prepare_import(compress_repeated_text("title", ",", size - 1, "\nFlood")), "over 16,384 columns", IMPORTED_PATTERN),
    LimitCase("import: cells of a workbook", 49_283_072, 10**11, lambda fixture, size: fixture.prepare_import(build_workbook(last_row=size // 47)), "over 50,000,000 cells", IMPORTED_PATTERN),
    LimitCase("import: bytes of a compressed workbook", 49_000_000, 200 * MB, lambda fixture, size: fixture.prepare_import(build_workbook(padding_bytes=size)), "too much for a workbook", IMPORTED_PATTERN),
    LimitCase("import: characters of an outlet's name", 200, 100_000, lambda fixture, size: fixture.prepare_import(f"title,source\nFlood,{'Қ' * size}"), "over 200 characters", IMPORTED_PATTERN),
    LimitCase("import: characters of a corpus's name", 200, 10_000, lambda fixture, size: fixture.prepare_import(JSON_ROW, "--corpus", "a" * size), "at most 200 characters", IMPORTED_PATTERN),
    LimitCase("extract: bytes of a page", 20_000_000, 4 * GB, lambda fixture, size: [["extract", fixture.write_padded_file("page", ARTICLE_HTML, size)]], TOO_LARGE_PATTERN, "officials"),
    LimitCase("extract: tags of a page", 299_000, 5_000_000, lambda fixture, size: [["extract", fixture.write_file("page", ARTICLE_HTML + "<p>" * size)]], TOO_LARGE_PATTERN, "officials"),
    LimitCase("extract: nesting of a page", 2000, 250_000, lambda fixture, size: [["extract", fixture.write_file("page", "<div>" * size + ARTICLE_HTML)]], "no article text", "officials"),
    LimitCase("crawl: tags under a rule that takes 20 s", 100, 20_000, prepare_slow_rule, "took too long", STORED_PATTERN),
    LimitCase("crawl: bytes of a page", 10_480_000, 4 * GB, lambda fixture, size: fixture.prepare_preview("/a/1", MockResponse(compress_repeated_text(ARTICLE_HTML, " ", size), headers={"Content-Encoding": "gzip"})), TOO_LARGE_PATTERN, STORED_PATTERN),
    LimitCase("crawl: bytes of an unannounced body", 9 * MB, 1000 * GB, lambda fixture, size: fixture.prepare_preview("/a/1", MockResponse(ARTICLE_HTML.encode().ljust(MB) for _ in range(size // MB))), TOO_LARGE_PATTERN, STORED_PATTERN),
    LimitCase("crawl: bytes of a feed", 20_900_000, 4 * GB, prepare_large_feed, TOO_LARGE_PATTERN, STORED_PATTERN),
    LimitCase("crawl: bytes of a sitemap", 52_400_000, 4 * GB, prepare_large_sitemap, TOO_LARGE_PATTERN, STORED_PATTERN),
    LimitCase("crawl: sitemaps", 499, 20_000, prepare_sitemap_index, "over the limit for one crawl", STORED_PATTERN),
    LimitCase("crawl: section pages", 199, 1999, prepare_section_pages, "over the limit on following links", "healthy"),
    LimitCase("crawl: redirects", 9, 1000, prepare_redirect_chain, "too many redirects", STORED_PATTERN),
    LimitCase("crawl: seconds of a response, set to 5", 3, 3600, prepare_slow_response, "timed out", STORED_PATTERN),
    LimitCase("crawl: seconds of Retry-After", 1, 86_400, prepare_retry_after, "HTTP 429", STORED_PATTERN),
    LimitCase("sources: bytes of a list", 10_000_000, 4 * GB, lambda fixture, size: [["source", "import", fixture.write_padded_file("list", "a.example\n", size)]], "over 10,000,000 bytes", IMPORTED_PATTERN),
    LimitCase("sources: count", 20_000, 500_000, lambda fixture, size: [["source", "import", fixture.write_file("list", repeat_numbered_pattern("s{}.example\n", size))]], "over 20,000 sources", "20,000 new"),
    LimitCase("sources: bytes of a URL", 2000, 100_000, lambda fixture, size: [["source", "add", "https://a.example/".ljust(size, "a")]], "over 2,000 bytes", "Monitoring"),
    LimitCase("settings: bytes", 10_000_000, 4 * GB, lambda fixture, size: fixture.write_padded_file("pressgauge.toml", BASE_SETTINGS + "#", size) and [["searches", "list"]], "over 10,000,000 bytes"),
    LimitCase("settings: nesting", 1, 100_000, lambda fixture, size: fixture.prepare_settings("high_words = " + "[" * size + "]" * size), "nested too deeply"),
    LimitCase("settings: criteria", 100, 50_000, lambda fixture, size: fixture.prepare_settings(repeat_numbered_pattern("[criteria.c{}]\n", size - 1)), "at most 100 items"),
    LimitCase("settings: words of a criterion", 100_000, 500_000, lambda fixture, size: fixture.prepare_settings("high_words = [" + repeat_numbered_pattern('"w{}",', size) + "]"), "at most 100000 items"),
    LimitCase("labels: count", 100_000, 100_000_000, lambda fixture, size: fixture.prepare_scored_command("teach", "negativity", fixture.write_file("labels", compress_repeated_text("text,label\n", "Flood,1\nFair,0\n", size // 2))), "over 100,000 labels"),
    LimitCase("terms: count", 100_000, 100_000_000, lambda fixture, size: prepare_term_list(fixture, "terms.csv", compress_repeated_text("term\n", TERM_LINES, size // 20)), "more than 100,000 terms"),
    LimitCase("terms: bytes of a text file", 4 * MB, 60 * MB, lambda fixture, size: prepare_term_list(fixture, "terms.txt", f"{TERM_LINES}#".ljust(size)), "over 4 MB"),
    LimitCase("query: characters", 4000, 100_000, lambda fixture, size: fixture.prepare_scored_command("search", "flood".ljust(size)), "shorten it to 4,000", FOUND_PATTERN),
    LimitCase("query: terms", 100, 1300, lambda fixture, size: fixture.prepare_scored_command("search", "fl* " * min(size, 100) + "a " * (size - 100)), "passes 100 words", FOUND_PATTERN),
    LimitCase("query: levels", 20, 900, lambda fixture, size: fixture.prepare_scored_command("search", "NOT " * size + "flood"), "over 20 deep", FOUND_PATTERN),
    LimitCase("search: results skipped", 9980, 10**12, lambda fixture, size: fixture.prepare_scored_command("search", "--offset", size), "first 10,000 results", "Showing 0 of 1"),
    LimitCase("digest: years", 10, 1000, lambda fixture, size: fixture.prepare_scored_command("digest", "--from", f"{2025 - size}-01-01", "--to", "2024-12-31"), "up to 3,660 days"),
]
# fmt: on
