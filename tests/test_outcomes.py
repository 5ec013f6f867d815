"""Tests that pin the stored text of outcomes and health states, which existing workspaces hold."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressgauge.extraction.errors import build_error_rejection
from pressgauge.jobs.collecting.health import HealthState
from pressgauge.outcomes import Outcome, OutcomeCode, parse_outcome

OUTCOMES_BY_STORED_TEXT = {
    "stored": Outcome(OutcomeCode.STORED),
    "removed on request": Outcome(OutcomeCode.REMOVED),
    "outside the days asked for": Outcome(OutcomeCode.OUTSIDE_PERIOD),
    "not an article, but a page of links": Outcome(OutcomeCode.SECTION_PAGE),
    "a post without words": Outcome(OutcomeCode.EMPTY_POST),
    "a notice that the site shows under many URLs": Outcome(OutcomeCode.SITE_NOTICE),
    "a stub or another text in place of the stored article": Outcome(OutcomeCode.WORSE_COPY),
    "invalid TLS certificate": Outcome(OutcomeCode.CERTIFICATE_ERROR),
    "needs Chromium and the extra `render`": Outcome(OutcomeCode.RENDERING_UNAVAILABLE),
    "its feeds, sitemaps and sections do not reach back to that day": Outcome(OutcomeCode.LISTING_TOO_SHORT),
    "its feeds and sitemaps have stopped updating": Outcome(OutcomeCode.LISTING_STALE),
    "not an article, by its metadata and structure": Outcome(OutcomeCode.NOT_AN_ARTICLE),
    "no text without JavaScript": Outcome(OutcomeCode.NEEDS_JAVASCRIPT),
    "over the page limit for one crawl": Outcome(OutcomeCode.PAGE_LIMIT),
    "over the time limit for one crawl": Outcome(OutcomeCode.TIME_LIMIT),
    "over the limit on following links": Outcome(OutcomeCode.LINK_LIMIT),
    "over the limit for one crawl": Outcome(OutcomeCode.LINK_SOURCE_LIMIT),
    "left for the next crawl after repeated failures": Outcome(OutcomeCode.FAILURE_LIMIT),
    "not a web address": Outcome(OutcomeCode.INVALID_URL),
    "a private address": Outcome(OutcomeCode.PRIVATE_ADDRESS),
    "forbidden by robots.txt": Outcome(OutcomeCode.ROBOTS_FORBIDDEN),
    "unknown host": Outcome(OutcomeCode.UNKNOWN_HOST),
    "could not connect": Outcome(OutcomeCode.CONNECTION_REFUSED),
    "timed out": Outcome(OutcomeCode.TIMEOUT),
    "broken response": Outcome(OutcomeCode.BROKEN_RESPONSE),
    "too large": Outcome(OutcomeCode.RESPONSE_TOO_LARGE),
    "HTTP 404": Outcome(OutcomeCode.HTTP_ERROR, http_status=404),
    "HTTP 500 (robots.txt)": Outcome(OutcomeCode.ROBOTS_HTTP_ERROR, http_status=500),
    "too many redirects": Outcome(OutcomeCode.TOO_MANY_REDIRECTS),
    "redirects to the home page": Outcome(OutcomeCode.HOME_PAGE_REDIRECT),
    "redirects to a login or subscription page": Outcome(OutcomeCode.PAYWALL_REDIRECT),
    "not a web page": Outcome(OutcomeCode.NOT_A_WEB_PAGE),
    "not a feed or sitemap": Outcome(OutcomeCode.NOT_A_LINK_SOURCE),
    "damaged gzip": Outcome(OutcomeCode.INVALID_GZIP),
    "damaged XML": Outcome(OutcomeCode.INVALID_XML),
    "damaged feed": Outcome(OutcomeCode.INVALID_FEED),
    "feed or sitemap: HTTP 403": Outcome(
        OutcomeCode.LINK_SOURCE_FAILED, cause=Outcome(OutcomeCode.HTTP_ERROR, http_status=403)
    ),
    "too large a page": Outcome(OutcomeCode.PAGE_TOO_LARGE),
    "no article text": Outcome(OutcomeCode.NO_TEXT),
    "a 'not found' page": Outcome(OutcomeCode.NOT_FOUND_PAGE),
    "a list of articles": Outcome(OutcomeCode.ARTICLE_LIST),
    "a captcha": Outcome(OutcomeCode.CAPTCHA),
    "a cookie wall": Outcome(OutcomeCode.CONSENT_PAGE),
    "rule for the body matches nothing": Outcome(OutcomeCode.BODY_RULE_UNMATCHED),
    "rule for the title matches nothing": Outcome(OutcomeCode.TITLE_RULE_UNMATCHED),
    "rule for the date matches nothing": Outcome(OutcomeCode.DATE_RULE_UNMATCHED),
    "extraction failed (it took too long)": Outcome(OutcomeCode.EXTRACTION_FAILED, detail="it took too long"),
    "No such file or directory": Outcome(OutcomeCode.OTHER, detail="No such file or directory"),
}


@pytest.mark.parametrize(("text", "outcome"), OUTCOMES_BY_STORED_TEXT.items())
def test_outcome_is_stored_as_and_parsed_from_its_pinned_text(text, outcome):
    assert str(outcome) == text
    assert parse_outcome(text) == outcome


def test_every_code_has_a_pinned_text():
    assert {outcome.code for outcome in OUTCOMES_BY_STORED_TEXT.values()} == set(OutcomeCode)


def test_extractor_exception_is_stored_by_its_type_name():
    assert build_error_rejection(KeyError("title")).reason == "extraction failed (KeyError)"


def test_health_states_have_their_pinned_texts():
    assert {state.name: state.value for state in HealthState} == {
        "HEALTHY": "healthy",
        "INCOMPLETE": "incomplete",
        "QUIET": "quiet",
        "BLOCKED": "blocked",
        "BROKEN": "broken",
        "PAUSED": "paused",
        "NOT_CRAWLED": "not crawled",
    }


@given(
    st.lists(st.sampled_from([*OutcomeCode, *OUTCOMES_BY_STORED_TEXT]) | st.text(), max_size=3).map("".join)
)
def test_any_stored_text_survives_parsing(text):
    assert str(parse_outcome(text)) == text
