"""The `extract` command."""

import json
import subprocess
import sys

BODY_TEXT = "The river rose overnight."


def make_page_html(date_text, text=BODY_TEXT):
    return f'<meta name="date" content="{date_text}"><article><h1>Flood</h1><p>{text}</p></article>'


def test_each_file_gets_one_line_in_order_without_a_workspace(tmp_path):
    pages = {
        "./offset.html": make_page_html("2020-08-06T23:30:00-04:00"),
        "utc.html": make_page_html("2020-08-06T23:30:00Z"),
        "evening.html": make_page_html("2020-08-07T02:30:00Z").replace(
            "</h1>", "</h1><div>August 6, 2020</div>"
        ),
        "local.html": make_page_html("2020-08-06 23:30"),
        "textless.html": make_page_html("2020-08-06", text=""),
        "empty.html": "",
    }
    for name, html in pages.items():
        (tmp_path / name).write_text(html)
    command = [sys.executable, "-m", "pressgauge", "extract", "absent.html", *pages, "."]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert [json.loads(line) for line in process.stdout.splitlines()] == [
        dict(zip(("file", "title", "text", "published_at"), row, strict=True))
        for row in [
            ("absent.html", None, None, None),
            ("./offset.html", "Flood", BODY_TEXT, "2020-08-06T23:30:00-04:00"),
            ("utc.html", "Flood", BODY_TEXT, "2020-08-06T23:30:00+00:00"),
            ("evening.html", "Flood", BODY_TEXT, "2020-08-06"),
            ("local.html", "Flood", BODY_TEXT, "2020-08-06"),
            ("textless.html", "Flood", None, "2020-08-06"),
            ("empty.html", None, None, None),
            (".", None, None, None),
        ]
    ]
    assert "'absent.html' gave no text: No such file" in process.stderr
