"""Tests of reading CSV files and workbooks: separators, encodings, headers and numbers."""

import csv
import gzip
import io
import zipfile
from datetime import date, datetime
from zoneinfo import ZoneInfo

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pressgauge.articles import Article
from pressgauge.errors import UserError
from pressgauge.importers.file_import import BadRow, FileRecord, read_articles, read_records
from pressgauge.importers.readers.charsets import SAMPLE_BYTES
from pressgauge.parsing.scalars import parse_count, parse_number
from pressgauge.table_writers import write_csv, write_xlsx

ZONE = ZoneInfo("Asia/Almaty")
TITLE = "Цены растут"
TEXT = 'В Алматы выросли цены на хлеб; молоко, "сыр"\nи масло | тоже подорожали'
DAY = datetime(2020, 8, 6, tzinfo=ZONE)
ARTICLE = Article(TITLE, TEXT, None, "", published_at=DAY, views=1234, given_id="7", date_from="file")
CELL = st.text(st.characters(min_codepoint=32, codec="utf-8", exclude_categories=["Cc", "Cn"])) | st.text(
    "\"',;|\t\n =+-@aя"
)
ROWS = st.lists(st.tuples(CELL, CELL), max_size=5)


@pytest.fixture(scope="module")
def file_writer(tmp_path_factory):
    """A function that writes `content` to a file and returns its path."""
    path = tmp_path_factory.mktemp("tables") / "sheet"

    def write_file(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


def format_csv(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def build_workbook(*sheets):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save(file)
    return file.getvalue()


def read_fields(path, *columns):
    return [record.fields for record in read_records(path, columns)]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251", "koi8-r"])
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_a_csv_is_read_as_excel_saves_it(file_writer, separator, encoding, compress):
    rows = [["Report"], [], ["", " Headline ", "BODY", "Date", "Views", "ID"], [""] * 6]
    rows.append(["", TITLE, TEXT, "06.08.2020", "1 234", "7,0"])
    [row] = read_articles(file_writer(compress(format_csv(rows, separator).encode(encoding))), ZONE)
    assert (row.line, row.article) == (5, ARTICLE)


def test_a_workbook_is_read_from_the_sheet_with_the_table(file_writer):
    table = [[], [None, "Report"], [None, "Title", "Text", "Date", "Views", "ID"], []]
    table.append([None, TITLE, TEXT, date(2020, 8, 6), 1234.0, 7.0])
    [row] = read_articles(file_writer(build_workbook([["Title", "Notes"], ["a", "b"]], table)), ZONE)
    assert (row.line, row.article, repr(row.fields["id"])) == (5, ARTICLE, "7")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("sep=:\ntitle:text\na,b:c\n", {"title": "a,b", "text": "c"}),
        ("title\na, b; c\n", {"title": "a, b; c"}),
        ("title,text\ra,b,\r", {"title": "a", "text": "b"}),
        ("title,text\na,b\ntitle,text\n", {"title": "a", "text": "b"}),
        ('title\ttext\n"No", he said\tb\n', {"title": '"No", he said', "text": "b"}),
        ("```csv\ntitle,text\na,b\n```\n", {"title": "a", "text": "b"}),
        ("title,headline\na,b\n", {"title": "a", "headline": "b"}),
        ("title,date,link\na,b,c\n", {"title": "a", "date": "b", "url": "c"}),
        ('{"Headline": "a"}'.encode("utf-16"), {"title": "a"}),
    ],
)
def test_csv_dialects_and_column_synonyms_are_read(file_writer, content, expected):
    assert read_fields(file_writer(content), "title", "date") == [expected]


def test_a_very_long_cell_with_utf8_after_the_sample_is_read(file_writer):
    text = "word\n" * 300_000 + TITLE
    assert read_fields(file_writer(format_csv([["text"], [text]])), "text") == [{"text": text}]


@pytest.mark.parametrize(
    "first_line",
    [
        pytest.param("\x1b[32mgreen", id="terminal color code"),
        pytest.param("+BB8EQAQ4BDIENQRC-", id="valid UTF-7"),
        pytest.param("~{<:Ky2;S{#NpJ)l6HK!#~}", id="valid HZ"),
    ],
)
def test_utf8_after_an_ascii_sample_is_read_as_utf8(file_writer, first_line):
    content = f"text\n{first_line}\n".ljust(SAMPLE_BYTES, "\n") + TITLE
    assert read_fields(file_writer(content), "text") == [{"text": first_line}, {"text": TITLE}]


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("“No”, he said – it’s £5", "cp1252"),
        ("서울에서 빵 가격이 올랐다", "cp949"),
        ("“ราคาน้ำมัน” เพิ่มขึ้น…", "cp874"),
        ("東京のホテルで火災", "iso-2022-jp"),
        ("Flood", "utf-16-le"),
        (TITLE, "utf-16-be"),
    ],
)
def test_the_encoding_of_a_short_file_is_detected(file_writer, title, encoding):
    assert read_fields(file_writer(f"title\n{title}\n".encode(encoding)), "title") == [{"title": title}]


@pytest.mark.parametrize(
    ("other_dates", "month"),
    [(["13/02/2024"], 2), (["02/13/2024"], 1), ([], None), (["13/02/2024", "02/13/2024"], None)],
)
def test_day_first_is_inferred_from_the_column(file_writer, other_dates, month):
    rows = [["title", "date"], *(["a", cell] for cell in ["01/02/2024", "2024-03-04 9:00", *other_dates])]
    first, second, *_ = read_articles(file_writer(format_csv(rows)), ZONE)
    assert second.article.published_at.month == 3
    if month:
        assert first.article.published_at.month == month
    else:
        assert "the day or the month first" in first.reason


def test_shifted_cells_and_rounded_ids_are_bad_rows(file_writer):
    content = "id,title,views\n1,a,b,2\n2,a,b,\n1.23457E+15,a,\n1.25E+02,a,\n"
    *bad_rows, record = read_records(file_writer(content), ["title"])
    assert [(type(row), row.id) for row in bad_rows] == [
        (BadRow, "1"),
        (BadRow, "2"),
        (BadRow, "1.23457E+15"),
    ]
    assert record == FileRecord(5, {"id": "125", "title": "a"})


def build_zip_bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(51_000_000))
    return file.getvalue()


@pytest.mark.parametrize(
    ("build_content", "message"),
    [
        (lambda: 'title,text\na,"b\nc,d\n', "line 2: a quoted cell is not closed"),
        (lambda: 'title,text\na,"b\nc,"d"\n', "line 2: a quoted cell is not closed"),
        (lambda: "title,Title \na,b\n", "two columns are named `title`"),
        (lambda: "body,content\na,b\n", "could both be `text`"),
        (lambda: "name;story\na;b\n", "`text` or `title` .found 'name', 'story'"),
        (lambda: build_workbook([["name"], ["a"]]), "`text` or `title` .found 'name'"),
        (lambda: build_workbook([["title"], ["a"]], [["title"], ["b"]]), "have the same columns"),
        (lambda: build_workbook([["title"], ["a"]])[:-50], "damaged"),
        (lambda: build_workbook([["title"], *[[]] * 5000, {"XFD": 1}]), "5,002 rows and 16,384 columns"),
        (lambda: bytes(range(256)) * 9, "neither text nor a workbook"),
        (build_zip_bomb, "decompresses to 51,000,000 bytes"),
    ],
)
def test_an_invalid_or_ambiguous_table_is_rejected(file_writer, build_content, message):
    with pytest.raises(UserError, match=message):
        list(read_articles(file_writer(build_content()), ZONE))


@settings(derandomize=True, max_examples=80, deadline=None)
@given(ROWS, st.sampled_from([write_csv, write_xlsx]))
def test_table_writers_round_trip(file_writer, rows, write_table):
    # The CSV writer's formula escape is indistinguishable from a leading apostrophe in the text.
    rows = [
        (index, *(cell.strip().lstrip("' \t\n").strip() for cell in row)) for index, row in enumerate(rows)
    ]
    rows = [
        (index, first_cell.replace("'", "’", 1), second_cell.replace("'", "’", 1))
        for index, first_cell, second_cell in rows
    ]
    file = io.BytesIO()
    write_table(file, {"n": int, "a": str, "b": str}, rows)
    actual_rows = read_fields(file_writer(file.getvalue()), "n")
    assert [(parse_number(row["n"]), row.get("a", ""), row.get("b", "")) for row in actual_rows] == rows


@settings(derandomize=True, max_examples=150, deadline=None)
@given(ROWS, st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_any_cells_round_trip_with_any_separator(file_writer, rows, separator, encoding):
    rows = [[f"<{cell}" for cell in row] for row in rows]
    actual_rows = read_fields(file_writer(format_csv([["a", "b"], *rows], separator).encode(encoding)), "a")
    assert [[row["a"], row["b"]] for row in actual_rows] == rows


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (7, 7),
        ("7,5", 7.5),
        ("−2", -2),
        (" +1 ", 1),
        ("1 234,5", 1234.5),
        ("1,234.5", 1234.5),
        ("0,125", 0.125),
    ],
)
def test_localized_numbers_are_parsed(cell, expected):
    assert parse_number(cell) == expected


@pytest.mark.parametrize("cell", [None, "", True, "nan", float("inf"), "1e999", "1,234", "1 2", DAY])
def test_an_invalid_or_ambiguous_number_is_rejected(cell):
    with pytest.raises(ValueError, match="write one"):
        parse_number(cell)


@settings(derandomize=True)
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_float_round_trips(value):
    assert parse_number(value) == parse_number(repr(value)) == value


@pytest.mark.parametrize("cell", ["1 234", "1\u202f234", "1,234", "1.234,00", "1234,0", "1.234E+03"])
def test_spreadsheet_count_formats_are_parsed(cell):
    assert parse_count(cell) == 1234


@pytest.mark.parametrize(("day_first", "month"), [(True, 2), (False, 1)])
def test_the_day_first_option_resolves_an_ambiguous_date(file_writer, day_first, month):
    path = file_writer("title,date\na,01/02/2024\nb,2024/03/04\n")
    assert "--day-first or --month-first" in next(read_articles(path, ZONE)).reason
    rows = read_articles(path, ZONE, day_first=day_first)
    assert [row.article.published_at.month for row in rows] == [month, 3]


@pytest.mark.parametrize(("title", "encoding"), [("Я", "cp1251"), ("Łódź", "cp1250"), ("Қала", "kz1048")])
def test_a_low_confidence_encoding_is_logged_unless_one_is_given(file_writer, caplog, title, encoding):
    path = file_writer(f"title,text\n{title},The council met today\n".encode(encoding))
    assert [row.article.title for row in read_articles(path, ZONE, encoding=encoding)] == [title]
    assert not caplog.text
    list(read_articles(path, ZONE))
    assert "--encoding" in caplog.text


@pytest.mark.parametrize(
    ("encoding", "message"), [("utf-8", "not text in utf-8"), ("hex", "no encoding 'hex'")]
)
def test_a_wrong_encoding_raises_user_error(file_writer, encoding, message):
    with pytest.raises(UserError, match=message):
        list(read_records(file_writer(f"title\n{TITLE}".encode("cp1251")), ["title"], encoding=encoding))
