"""Selecting and counting the terms of a perspective's lexicon."""

import re

from hypothesis import given
from hypothesis import strategies as st

from pressgauge.analysis.perspectives import lexicon
from pressgauge.analysis.perspectives.lexicon import LexiconTerm
from pressgauge.analysis.topics.vocabulary import TermVocabulary
from pressgauge.text.lemmas import lemmatize

NEWS_STREAMS = ["government , vote . minister"] * 99 + ["valve , government"]


def select_included_keys(terms, reviewed_terms=()):
    return {
        term.key for term in lexicon.classify_terms(terms, reviewed_terms, NEWS_STREAMS) if term.is_included
    }


def test_recurring_corpus_nouns_are_proposed_unless_common_in_the_news():
    documents = [
        "valve , comprise , government",
        "valve , comprise , piston",
        "piston , government , gasket",
        "nozzle",
        "turbine",
    ]
    terms = lexicon.classify_terms(lexicon.extract_candidate_terms(documents, "en"), [], NEWS_STREAMS)
    assert {term.key: term.is_proposed for term in terms} == {
        "valve": True,
        "piston": True,
        "government": False,
    }
    assert {term.key: term.news_share for term in terms} == {"valve": 0.01, "piston": 0, "government": 1}


def test_a_term_below_the_frequency_ratio_is_excluded_even_if_rare_in_the_news():
    news_rate = 1 / 299
    assert select_included_keys([LexiconTerm("valve", "valve", 9.9 * news_rate)]) == set()
    assert select_included_keys([LexiconTerm("valve", "valve", 10.1 * news_rate)]) == {"valve"}


def test_terms_are_extracted_from_a_single_long_document():
    report = " , ".join(f"{word} , x{number}" for word in ("valve", "piston") for number in range(150))
    assert {"valve", "piston"} <= {term.key for term in lexicon.extract_candidate_terms([report], "en")}


def test_review_decisions_exclude_include_and_add_terms():
    terms = [
        LexiconTerm("valve", "valve", 0.5),
        LexiconTerm("government", "government", 0.5),
        LexiconTerm("vote", "Votes"),
    ]
    decisions = {"valve": False, "government": True, "cog": True}
    reviewed_terms = [
        LexiconTerm(key, key, reviewer_decision=decision) for key, decision in decisions.items()
    ]
    assert select_included_keys(terms) == {"valve", "vote"}
    assert select_included_keys(terms, reviewed_terms) == {"government", "vote", "cog"}


def test_list_terms_match_any_inflection_and_the_longest_match_wins():
    surface_forms = ["Food and Drug Administration", "drugs", "side effect", "of the"]
    terms = lexicon.build_terms_from_list(surface_forms, "en")
    assert not terms.pop().key
    text = "The Food and Drug Administration found side effects in a drug. Food, and effects on one side."
    counts = lexicon.count_terms(TermVocabulary([term.key for term in terms]), lemmatize([text], "en"))
    assert counts.toarray().tolist() == [[1, 1, 1]]


@given(st.lists(st.sampled_from(["aa", "bb", "cc", "aa bb cc"]), min_size=1))
def test_the_count_of_a_long_term_matches_a_regex_search(words):
    stream = " ".join(words)
    expected = len(re.findall("aa bb cc", stream))
    assert lexicon.count_terms(TermVocabulary(["aa_bb_cc"]), [stream]).sum() == expected
