"""Tests of the article page and of its text segments."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pressgauge.web import text_segments
from pressgauge.web.host import Role
from tests import news
from tests.web.client import INJECTION_PAYLOAD, WorkbenchClient
from tests.web.page_parser import parse_charts

PROTEST_SENTENCE = "Thousands of protesters marched through the capital and rallied against the government."


@pytest.fixture(scope="module")
def edited_article(new_user):
    """A user, and the page path of an edited and reprinted article that reports a protest and contains HTML."""
    user = new_user()
    body = news.make_article("garden", 1)["text"] + " " + news.make_article("sport", 2)["text"]
    article = news.make_article(
        "crime",
        100,
        title=f"Three hurt {INJECTION_PAYLOAD}",
        text=f"{PROTEST_SENTENCE} {body} {INJECTION_PAYLOAD}",
    )
    article |= {"source": INJECTION_PAYLOAD, "section": INJECTION_PAYLOAD}
    user.import_rows(
        [
            *news.make_articles(8),
            article,
            article | {"url": "https://copy.example/1", "source": "copy.example"},
        ]
    )
    user.import_rows([article | {"title": f"Five hurt {INJECTION_PAYLOAD}"}])
    user.run_command("run")
    (row,) = (row for row in user.run_json_lines("export") if row["source"] == INJECTION_PAYLOAD)
    return user, f"/articles/{row['id']}"


@pytest.mark.parametrize("name", ["acute_negativity", "negativity"])
def test_contributions_sum_to_the_log_odds_and_link_to_their_topics(read_only_user, name):
    (row,) = read_only_user.run_json("search", "section: crime", "--limit", "1")
    explanation = read_only_user.run_json("explain", row["id"])["explanations"][name]
    page = WorkbenchClient(read_only_user).load_page(f"/articles/{row['id']}", score=name)
    (trace,) = parse_charts(page)[0]["data"]
    assert sum(trace["x"]) == pytest.approx(explanation["log_odds"], abs=1e-5)
    assert f"/pressgauge/topics/{row['language']}-{explanation['topics'][0]['topic']}" in trace["customdata"]
    assert page.xpath(".//a[@aria-current]/span/text()") == [f"{row['scores'][name]:.2f}"]


def test_protest_sentences_edits_and_reprints_are_shown_escaped(edited_article):
    user, path = edited_article
    page = WorkbenchClient(user).load_page(path)
    assert page.find(".//h1").text_content() == f"Five hurt {INJECTION_PAYLOAD}"
    assert not page.xpath(".//script | .//img")
    assert PROTEST_SENTENCE in page.xpath(".//mark/text()")
    assert page.xpath(".//*[@id='revisions']/p[@dir]/*[self::del or self::ins]/text()") == ["Three", "Five"]
    assert "copy.example" in page.get_element_by_id("reprints").text_content()


@pytest.mark.parametrize(
    ("name", "caption"), [("negativity", "Yes"), ("acute_negativity", "Cannot tell"), ("protest", "No")]
)
def test_first_click_saves_a_label_and_second_click_deletes_it(edited_article, name, caption):
    user, path = edited_article
    client = WorkbenchClient(user, Role.RATER)

    def click_button(page):
        (button,) = page.xpath(f".//form[input/@value='{name}']/button[contains(., '{caption}')]")
        page = client.submit_form(button.getparent().action, name=name, answer=button.get("value"))
        return page, page.xpath(".//button[@aria-pressed='true']/text()")

    page, pressed_captions = click_button(client.load_page(path))
    assert pressed_captions == [f"✓ {caption}"]
    assert click_button(page)[1] == []


def test_viewer_gets_disabled_buttons_and_unknown_article_is_404(edited_article):
    user, path = edited_article
    client = WorkbenchClient(user, Role.VIEWER)
    assert not client.load_page(path).xpath(".//button[not(@disabled)]")
    assert client.get("/articles/nothing").status_code == 404


@given(st.text(max_size=30), st.lists(st.tuples(st.integers(0, 30), st.integers(0, 10))))
def test_highlighting_preserves_the_text_and_marks_exactly_the_spans(text, spans):
    spans = [(start, start + length) for start, length in spans]
    segments = text_segments.highlight_spans(text, spans)
    assert "".join(segment.text for segment in segments) == text
    assert [segment.kind == "marked" for segment in segments for _ in segment.text] == [
        any(start <= offset < end for start, end in spans) for offset in range(len(text))
    ]


@example(list("aaaaaaa"), list("aaaaaaaa"))
@given(*[st.lists(st.sampled_from("abcd"), max_size=12)] * 2)
def test_both_texts_can_be_restored_from_the_diff(old_words, new_words):
    segments = text_segments.diff_words(" ".join(old_words), " ".join(new_words))
    for words, excluded_kind in [(old_words, "added"), (new_words, "removed")]:
        restored_words = " ".join(
            segment.text for segment in segments if segment.kind != excluded_kind
        ).split()
        assert restored_words == (words if old_words != new_words else [])


def test_diff_of_a_long_text_keeps_only_the_context_of_changes():
    text = " ".join(f"Sentence number {number} stands." for number in range(2000))
    segments = text_segments.diff_words(f"Old. {text} Old.", f"New. {text} New.")
    assert [segment.kind for segment in segments] == ["removed", "added", "plain", "removed", "added"]
    assert len(segments[2].text.split()) == 25
