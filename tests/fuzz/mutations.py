"""A strategy that mutates valid samples, and assertions that parsed values can be stored in Postgres."""

from dataclasses import astuple
from datetime import datetime, timedelta

from hypothesis import strategies as st

LONG_TEXT = "".join(map(chr, range(0x4E00, 0x5400)))

_MAX_KEY_BYTES = 2600  # the size limit of a Postgres index entry
_EDGE_CASE_FRAGMENTS = [
    *"\0\r\n\t \"'\\,;|:=<>&%#@[]{}()/.-+*\ufeff\u2028\x85²٣İſ😀",
    *(r"\u0000", r"\ud800", "&#0;", "&#xD800;", "&#99999999999;", "%00", "%ff", "<![", "<!--", "]]>", "//["),
    *("null", "NaN", "[]", "{}", "1e999", "-1", "0", "9" * 30, "9" * 5000),
    *("+23:59", "+99:99", "9999", "0001"),
    LONG_TEXT,
]


@st.composite
def mutate_samples(draw, samples):
    """Draw one of `samples`, text or bytes, with one to four random insertions or replacements."""
    content = draw(st.sampled_from(samples))
    fragments = st.sampled_from(_EDGE_CASE_FRAGMENTS) | st.text(max_size=3)
    if isinstance(content, bytes):
        fragments = fragments.map(str.encode) | st.binary(max_size=4)
    for _ in range(draw(st.integers(1, 4))):
        position = int(draw(st.randoms(use_true_random=True)).random() * len(content))
        fragment = draw(fragments | st.just(content[position : position + 20] * 2))
        replaced_length = draw(st.sampled_from([0, 1, len(fragment), 10]))
        content = content[:position] + fragment + content[position + replaced_length :]
    return content


def check_storable_values(*values):
    """Assert that `values` have no NUL, lone surrogate, UTC offset of 16 hours or more, or integer over 64 bits."""
    for value in values:
        if isinstance(value, str):
            assert b"\0" not in value.encode()
        elif isinstance(value, datetime):
            assert abs(value.utcoffset()) < timedelta(hours=16)
            assert not value.utcoffset().microseconds
        elif isinstance(value, int):
            assert abs(value) < 2**63


def check_key(*values):
    """Assert that the strings `values` are storable, and fit together in one index entry."""
    check_storable_values(*values)
    assert sum(len(value.encode()) for value in values) < _MAX_KEY_BYTES


def check_article(article):
    """Assert that every field of `article` is storable, and that its source and corpus can be indexed."""
    check_storable_values(article.id, *astuple(article))
    check_key(article.source, article.corpus)
