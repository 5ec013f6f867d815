"""Tests of topic lineage, and of the ratings and names inherited through it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressgauge.analysis.topics import topic_names
from pressgauge.analysis.topics.lineage import compute_lineage
from pressgauge.analysis.topics.model import TopicModel
from pressgauge.analysis.topics.vocabulary import TermVocabulary


def make_model(*topics):
    """Return a model in which each letter of each of `topics` is a theme of ten words. All share the theme "_"."""
    terms = [f"{theme}{index}" for theme in sorted({*"".join(topics), "_"}) for index in range(10)]
    phi = np.array([[term[0] in f"{topic}_" for topic in topics] for term in terms], np.float32)
    return TopicModel(
        TermVocabulary(tuple(terms)), phi / phi.sum(axis=0), np.full(len(topics), 1 / len(topics))
    )


OLD_MODEL = make_model("a", "bc", "d", "e", "f", "g")
NEW_MODEL = make_model("z", "de", "c", "b", "a", "g")


@given(st.permutations(range(6)))
def test_permuted_topics_are_matched(order):
    lineage = compute_lineage(make_model(*"abcdef"), make_model(*("abcdef"[index] for index in order)))
    assert lineage.inherit_values(np.arange(6.0)) == pytest.approx(order)
    assert set(lineage.classify_origins()) == {"same"}


def test_ratings_are_inherited_by_splits_and_merges_but_not_by_new_topics():
    lineage = compute_lineage(OLD_MODEL, NEW_MODEL)
    assert lineage.classify_origins() == ["new", "merged", "split", "split", "same", "same"]
    ratings = lineage.inherit_values(np.array([1, 8, 2, 4, 9, np.nan]))
    assert ratings == pytest.approx([np.nan, 3, 8, 8, 1, np.nan], nan_ok=True)


def test_names_are_inherited_by_splits_and_merges():
    old_names = {0: "Floods", 1: "Courts", 2: "Oil", 3: "Gas", 4: "Gone"}
    names = topic_names.inherit_topic_names(
        compute_lineage(OLD_MODEL, NEW_MODEL), old_names, NEW_MODEL.top_words(5)
    )
    assert names.pop(1) in ("Oil + Gas", "Gas + Oil")
    assert names == {2: "Courts: c0", 3: "Courts: b0", 4: "Floods"}


def test_generated_name_repeats_no_stem():
    top_words = ["russia", "russian", "house", "sanction", "white house", "oil"]
    assert topic_names.build_topic_name(top_words) == "russia, white house, sanction"
