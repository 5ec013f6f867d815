"""Query parsing and translation, which need no server."""

from itertools import product

import orjson
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pressgauge.errors import UserError
from pressgauge.jobs.results.filters import format_score_condition
from pressgauge.search.queries import validate_query
from pressgauge.search.query_translator import translate_query

SCORE_NAMES = ["negativity"]
QUERY_FRAGMENTS = [
    *'()"“”«»\\*:<>=-| ',
    " AND ",
    " or ",
    "NOT ",
    "source",
    "day",
    "views",
    "negativity",
    "0.5",
    "ab",
    "я",
]
BOOLEAN_EXPRESSIONS = st.recursive(
    st.sampled_from("abc"),
    lambda inner: st.one_of(
        inner.map("not {}".format),
        inner.map("({})".format),
        st.tuples(inner, st.sampled_from([" and ", " or "]), inner).map("".join),
    ),
    max_leaves=6,
)


def evaluate_clause(clause, presence_by_word):
    """Return whether `clause` matches a document that has the words which are true in `presence_by_word`."""
    if "multi_match" in clause:
        return presence_by_word[clause["multi_match"]["query"]]
    ((occurrence, subclauses),) = clause["bool"].items()
    truth_values = [evaluate_clause(subclause, presence_by_word) for subclause in subclauses]
    return {"must": all(truth_values), "should": any(truth_values), "must_not": not any(truth_values)}[
        occurrence
    ]


def is_plain_words(text):
    """Return whether `text` has only words that are not operators, and is too short to exceed any limit."""
    words = text.lower().split()
    return len(text) <= 100 and all(word.isalpha() and word not in ("and", "or", "not") for word in words)


@given(BOOLEAN_EXPRESSIONS)
def test_operators_have_the_same_precedence_as_in_python(expression):
    clause = translate_query(expression, SCORE_NAMES)
    assert clause == translate_query(expression.replace(" and ", " "), SCORE_NAMES)
    for truth_values in product([False, True], repeat=3):
        presence_by_word = dict(zip("abc", truth_values, strict=True))
        assert evaluate_clause(clause, presence_by_word) == eval(expression, presence_by_word.copy())


@given(st.lists(st.lists(st.sampled_from(QUERY_FRAGMENTS), max_size=8).map("".join) | st.text(), min_size=10))
@example(["flood", "ab я", "source day", "flood AND", "("])
def test_any_text_gives_a_clause_or_a_user_error_and_plain_words_give_a_clause(texts):
    for text in texts:
        try:
            clause = translate_query(text, SCORE_NAMES)
        except UserError:
            assert not is_plain_words(text)
        else:
            assert clause
            assert orjson.loads(orjson.dumps(clause)) == clause


@given(st.text(max_size=100))
def test_quoted_text_is_only_a_value(text):
    escaped_text = "".join(f"\\{character}" if character in '"”\\' else character for character in text)
    assert translate_query(f'"x{escaped_text}"', SCORE_NAMES)["multi_match"]["query"] == f"x{text}"


@pytest.mark.parametrize(
    ("query", "expected_message"),
    [
        ("flood (storm", "7, this bracket is never closed"),
        ("flood)", "6, this bracket was never opened"),
        ('a "flood', "3, this quotation mark"),
        ("flood AND", "7, nothing follows 'AND'"),
        ("OR flood", "1, 'OR' is out of place"),
        ("a negativty > 0.7", "3, there is no field or score 'negativty'; did you mean 'negativity'"),
        ("negativity > 7", "from 0 to 1"),
        ("negativity: 0.7", ">= 0.7"),
        ("day > 2024-02-30", "not a day"),
        ("views > 1.5", "an integer"),
        ("source > a", "no order"),
        ("*ism", "only end a word"),
        ("a " * 101, "passes 100 words"),
        ("NOT " * 900 + "a", "nested over 20"),
        ("a" * 4001, "shorten it to 4,000"),
    ],
    ids=lambda value: value[:20],
)
def test_an_invalid_query_gives_an_error_with_its_position_and_a_hint(query, expected_message):
    with pytest.raises(UserError, match=expected_message):
        validate_query(query, SCORE_NAMES)


@pytest.mark.parametrize("score_name", ["negativity", "views", "event", "ความรุนแรง"])
def test_a_score_condition_round_trips_for_any_score_name(score_name):
    assert translate_query(format_score_condition(score_name, ">=", 0.5), [score_name]) == {
        "range": {f"scores.{score_name}": {"gte": 0.5}}
    }


def test_a_minus_before_a_number_is_an_error_unless_quoted_or_a_field_value():
    with pytest.raises(UserError, match="write NOT 2017, or put it in quotes"):
        translate_query("flood -2017", [])
    assert "must_not" not in str(translate_query('frost "-20" source: -100123', []))
