"""Fuzz tests: a damaged file gives storable rows, bad rows, or one UserError.

Each test also checks unmutated input, since a reader that rejected everything would satisfy that property.
"""

import gzip
import io
import json
from contextlib import suppress
from datetime import UTC, datetime
from statistics import mean
from zipfile import ZipFile
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pressgauge import table_writers
from pressgauge.config import settings_file
from pressgauge.errors import UserError
from pressgauge.importers.file_import import BadRow, FileRecord, read_articles
from pressgauge.importers.label_columns import parse_label_targets
from pressgauge.importers.readers.warc import read_warc_pages
from pressgauge.importers.source_lists import read_sources
from pressgauge.importers.term_lists import read_terms
from tests.fuzz.mutations import LONG_TEXT, check_article, check_key, check_storable_values, mutate_samples

pytestmark = pytest.mark.slow

# Of the mutated inputs. The usual share is from 0.2 to 0.7, depending on the format.
MIN_ACCEPTED_SHARE = 0.05

ROW = {
    "id": 7,
    "title": "Паводок, again",
    "text": 'He said "no".\nThen he left.',
    "url": "https://a.example/1?b=2",
    "source": "Daily",
    "published_at": "2024-05-06T12:00:00+05:00",
    "language": "ru",
    "views": "1 234",
}
TITLES = [ROW["title"]] * 2  # of a sample file with two copies of ROW
MESSAGES = [
    {"id": 1, "type": "service"},
    {"id": 2, "date_unixtime": "1714996800", "text": ["A ", {"text": "b"}]},
]
CHAT = {"name": "News", "type": "public_channel", "id": 5, "messages": MESSAGES}
JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.just("\ud800\0")
    | mutate_samples([*map(str, ROW.values())]),
    lambda children: (
        st.lists(children, max_size=2) | st.dictionaries(st.sampled_from([*ROW, *CHAT]), children, max_size=2)
    ),
    max_leaves=3,
)


def serialize_rows(write_table):
    """Return a file with two copies of ROW, as `write_table` writes it."""
    content = io.BytesIO()
    row = ROW | {"published_at": datetime(2024, 5, 6, tzinfo=UTC)}
    write_table(content, {name: type(value) for name, value in row.items()}, [list(row.values())] * 2)
    return content.getvalue()


def mutate_values(sample):
    """Return a strategy for the dict `sample` with up to three of its values replaced."""
    return st.dictionaries(st.sampled_from(list(sample)), JSON_VALUES, max_size=3).map(
        lambda replacements: sample | replacements
    )


TEXT_FILES = [
    serialize_rows(table_writers.write_csv),
    "Выгрузка\nTitle;Date;Views\nПаводок в городе;06.05.2024;1 234\n".encode("cp1251"),
    'sep=\t\ntitle\tid\n"Go" he said\t7.0\n'.encode("utf-16"),
    f"{json.dumps(ROW)}\n".encode() * 2,
    json.dumps({"feed": {"items": [ROW, ROW]}}, indent=1).encode(),
    json.dumps({"chats": {"list": [CHAT]}}).encode(),
]
WORKBOOK = ZipFile(io.BytesIO(serialize_rows(table_writers.write_xlsx)))
BINARY_FILES = [
    gzip.compress(TEXT_FILES[0], mtime=0),
    serialize_rows(table_writers.write_xlsx),
    serialize_rows(table_writers.write_parquet),
]
RESPONSE = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked\r\n\r\n3\r\n<p>\r\n0\r\n\r\n"
)
WARC = (
    b"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: https://a.example/1\r\n"
    b"Content-Type: application/http; msgtype=response\r\nContent-Length: %d\r\n\r\n%b\r\n\r\n"
) % (len(RESPONSE), RESPONSE)
SOURCE_LISTS = [
    b'<opml><body><outline text="A &amp; B" type="rss" xmlUrl="https://a.example/feed?a&b"/></body></opml>',
    b"url,name,timezone,language,corpus\nhttps://a.example:8080/,A,Asia/Almaty,ru,news\n",
    b"# ours\na.example\nfeed://b.example/rss\n",
]
SETTINGS = """
timezone = "Asia/Almaty"
crawling = { contact = "me", keep_pages_days = 30, delay_seconds = 1.5 }
topics = { count = 20, preset = "paper", window_days = 90 }
outlets = { merge = { A = ["a.example"] }, groups = { state = ["A"] } }
criteria = { a = { high = ["Up."], low = ["Down."] }, b = { high_outlets = "state" } }
classes.c = { criteria = ["a", "b"], judgements = [{ more = "a", less = "b", times = 3 }] }
servers = { search_url = "http://a:b@localhost:9200" }
sources = [{ name = "A", url = "https://a.example/", rules = { body = "div.a > p:not(.b)", date = "//time/@x" } }]
"""


@st.composite
def mutate_workbook(draw):
    """Draw WORKBOOK as a valid ZIP archive with one XML member mutated."""
    content = io.BytesIO()
    mutated_name = draw(st.sampled_from(["sheet1.xml", "workbook.xml", "styles.xml"]))
    with ZipFile(content, "w") as archive:
        for name in WORKBOOK.namelist():
            member = WORKBOOK.read(name)
            archive.writestr(name, draw(mutate_samples([member])) if name.endswith(mutated_name) else member)
    return content.getvalue()


@pytest.fixture(scope="module")
def file_writer(tmp_path_factory):
    """A function that writes `content` to a file `name` and returns its path."""
    directory = tmp_path_factory.mktemp("damaged")

    def write_file(content, name="news"):
        (directory / name).write_bytes(content)
        return directory / name

    return write_file


def check_articles(path):
    """Assert that every row at `path` is storable. Return each article's title, or else its text."""
    texts = []
    with suppress(UserError):
        for row in read_articles(path, ZoneInfo("Asia/Almaty")):
            if isinstance(row, BadRow):
                check_key(row.location)
                check_storable_values(row.reason)
            else:
                check_article(row.article)
                texts.append(row.article.title or row.article.text)
    return texts


def check_warc_pages(content):
    """Assert that every bad row in the archive `content` is storable. Return the HTML of its pages."""
    pages = []
    for page in read_warc_pages(io.BytesIO(content)):
        if isinstance(page, BadRow):
            check_storable_values(page.location)
        else:
            assert isinstance(page.html, bytes)
            pages.append(page.html)
    return pages


def check_sources(path):
    """Assert that every entry at `path` is storable. Return the URLs read before any UserError."""
    urls = []
    with suppress(UserError):
        for row in read_sources(path):
            if isinstance(row, BadRow):
                check_storable_values(row.reason)
            else:
                check_storable_values(row.url, row.name, *row.fields.values())
                urls.append(row.url)
    return urls


def check_terms(path):
    """Assert that the terms at `path` are storable, and return them. A UserError gives []."""
    try:
        terms = [term for term, _ in read_terms(path)]
    except UserError:
        return []
    check_key(*terms)
    return terms


def check_labels(labels):
    """Assert that the targets of `labels` are probabilities, and return them. A UserError gives []."""
    try:
        targets = parse_label_targets([FileRecord(1, {"label": label}) for label in labels], "labels.csv")
    except UserError:
        return []
    assert all(target is None or 0 <= target <= 1 for target in targets)
    return targets


def run_fuzzer(check_input, inputs, examples=()):
    """Call `check_input` on `examples` and on values drawn from the strategy `inputs`.

    Assert that it returns rows for at least MIN_ACCEPTED_SHARE of them.
    """
    outcomes = []

    @settings(max_examples=200)  # enough for the share to be stable
    @given(inputs)
    def record_outcome(value):
        outcomes.append(bool(check_input(value)))

    for value in examples:
        record_outcome = example(value)(record_outcome)
    record_outcome()
    assert mean(outcomes) >= MIN_ACCEPTED_SHARE


@pytest.mark.parametrize("name", ["news", "news.txt", "news.json"])
def test_mutated_text_files_give_storable_rows(file_writer, name):
    def check_content(content):
        return check_articles(file_writer(content, name))

    expected = [TITLES, ["Паводок в городе"], ['"Go" he said'], TITLES, TITLES, ["A b"]]
    assert list(map(check_content, TEXT_FILES)) == expected
    run_fuzzer(check_content, mutate_samples(TEXT_FILES))


def test_json_values_of_any_type_give_storable_rows(file_writer):
    def check_document(document):
        return check_articles(file_writer(json.dumps(document).encode()))

    assert check_document([ROW, ROW]) == TITLES
    assert check_document(CHAT) == ["A b"]
    documents = (
        st.lists(mutate_values(ROW), max_size=3)
        | mutate_values(CHAT)
        | mutate_values(MESSAGES[1]).map(lambda message: CHAT | {"messages": [message]})
    )
    examples = [
        CHAT | {"messages": [{"id": "\ud800\0"}]},
        [ROW | {"source": LONG_TEXT}, ROW | {"published_at": "2024-05-06T12:00+23:00"}],
    ]
    run_fuzzer(check_document, documents, examples)


def test_mutated_binary_files_give_storable_rows(file_writer):
    def check_content(content):
        return check_articles(file_writer(content))

    assert list(map(check_content, BINARY_FILES)) == [TITLES] * 3
    run_fuzzer(check_content, mutate_samples(BINARY_FILES) | mutate_workbook())


def test_mutated_warc_files_give_storable_rows():
    assert check_warc_pages(WARC * 2) == [b"<p>"] * 2
    run_fuzzer(check_warc_pages, mutate_samples([WARC * 2]), [WARC.replace(b"/1\r", b"/\0\r")])


def test_mutated_source_lists_give_storable_entries(file_writer):
    def check_content(content):
        return check_sources(file_writer(content))

    assert list(map(check_content, SOURCE_LISTS)) == [
        ["https://a.example/feed?a&b"],
        ["https://a.example:8080/"],
        ["https://a.example", "https://b.example/rss"],
    ]
    run_fuzzer(check_content, mutate_samples(SOURCE_LISTS))


def test_mutated_term_lists_give_storable_terms(file_writer):
    text_list = b"# ours\nheart attack\nflu\n"
    table = b"term,keep\nflu,yes\n"
    assert check_terms(file_writer(text_list, "a.txt")) == ["heart attack", "flu"]
    assert check_terms(file_writer(table, "a.csv")) == ["flu"]
    files = st.tuples(mutate_samples([text_list, table]), st.sampled_from(["a.txt", "a.csv"]))
    run_fuzzer(lambda file: check_terms(file_writer(*file)), files)


def test_labels_of_any_type_give_probabilities():
    assert check_labels(["yes", "-2", "?", 2]) == [1, 0, None, 1]
    valid_labels = st.sampled_from(["no", "?", -1, 0, 2])
    labels = JSON_VALUES | mutate_samples(["yes", "-2", "0,5", "1"]) | valid_labels
    run_fuzzer(check_labels, st.lists(labels, max_size=3) | st.lists(valid_labels, max_size=3))


@given(mutate_samples([SETTINGS]))
@example(SETTINGS)
@example(SETTINGS.replace('name = "A"', r'name = "\u0000"'))
@example(SETTINGS.replace("example/", f"example/{LONG_TEXT}"))
@example(SETTINGS.replace("30", "9" * 5000))
@example("a = " + "[" * 5000)
def test_settings_are_rejected_or_round_trip(file_writer, text):
    try:
        parsed_settings = settings_file.read_settings_file(file_writer(text.encode()))
    except UserError:
        assert text != SETTINGS
        return
    for source in parsed_settings.sources:
        check_key(source.url)
        check_key(source.name, source.corpus)
    output_path = file_writer(b"[criteria.other]", "blank")
    settings_file.update_settings_file(output_path, **dict(parsed_settings))
    assert settings_file.read_settings_file(output_path) == parsed_settings
