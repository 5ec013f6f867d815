"""Tests of MinHash signatures and reprint grouping."""

import random

from hypothesis import given
from hypothesis import strategies as st

from pressgauge.analysis import reprints
from pressgauge.text.lemmas import lemmatize

SECONDS_PER_DAY = 86_400


def make_random_text(seed, word_count=200):
    rng = random.Random(seed)
    return " ".join(f"w{rng.randrange(3000)}" for _ in range(word_count))


def group_texts(texts, outlets=None, days=None):
    """Return, for each of `texts`, the index of the first text in its reprint group."""
    signatures = reprints.compute_signatures(lemmatize(texts, "en"))
    timestamps = [day * SECONDS_PER_DAY for day in days or [0] * len(texts)]
    outlets = outlets or list(map(str, range(len(texts))))
    group_ids = reprints.group_reprints(signatures, outlets, timestamps).tolist()
    return list(map(group_ids.index, group_ids))


@given(st.integers(0, 10_000))
def test_truncated_reprint_with_different_dateline_is_detected(seed):
    original = make_random_text(seed)
    reprint = f"LONDON (Wire) — {original[:950].upper()}\nRead more"
    assert group_texts([original, make_random_text(seed + 1), reprint]) == [0, 1, 0]


def test_shared_quotation_is_not_a_reprint():
    quotation = make_random_text(0, 60)
    assert group_texts([f"{quotation} {make_random_text(seed)}" for seed in (1, 2)]) == [0, 1]


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from("abc"), st.integers(0, 30)), min_size=1))
def test_groups_match_exhaustive_pairwise_comparison(articles):
    seeds, outlets, days = zip(*articles, strict=True)
    expected = list(range(len(articles)))
    for i, (seed, outlet, day) in enumerate(articles):
        for j in range(i):
            if seed == seeds[j] and outlet != outlets[j] and abs(day - days[j]) <= 7:
                low_id, high_id = sorted((expected[i], expected[j]))
                expected = [low_id if group_id == high_id else group_id for group_id in expected]
    assert group_texts([make_random_text(seed, 30) for seed in seeds], outlets, days) == expected


@given(st.lists(st.text(max_size=25)))
def test_short_text_has_no_signature_and_does_not_affect_others(texts):
    streams = lemmatize([*texts, make_random_text(0)], "en")
    expected = [None] * len(texts) + reprints.compute_signatures(streams[-1:])
    assert reprints.compute_signatures(streams) == expected
