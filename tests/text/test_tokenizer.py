"""Tests of the compiled tokenizer."""

import re
from itertools import pairwise

from hypothesis import example, given, settings
from hypothesis import strategies as st

from pressgauge.text.tokenizer import TokenizedTexts


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("ab я東 \n\t\0,(.")))
@example([" ".join(map(str, range(5000)))])  # exceeds the initial hash table
def test_tokens_match_a_reference_regex(texts):
    tokenized_texts = TokenizedTexts.from_texts(texts)
    distinct_words = tokenized_texts.list_distinct_words()
    assert len(set(distinct_words)) == len(distinct_words)
    assert [
        [distinct_words[token_id] for token_id in tokenized_texts.token_ids[start:end]]
        for start, end in pairwise(tokenized_texts.text_offsets)
    ] == [re.findall(r"[\n,(]|[^\0-\x20,(]+", text) for text in texts]
