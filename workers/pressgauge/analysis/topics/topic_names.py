"""Topic names: generated from top words, or inherited from the names that an analyst gave to parent topics."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from pressgauge.analysis.topics.lineage import TopicLineage

_WORDS_PER_NAME = 3
_STEM_LENGTH = 4


def build_topic_name(top_words: Sequence[str]) -> str:
    """Return a name made of the first few `top_words` that share no stem. A phrase replaces a word that it contains."""
    candidate_phrases = top_words[: 3 * _WORDS_PER_NAME]
    name_parts: list[str] = []
    for word in top_words:
        term = next(
            (phrase for phrase in candidate_phrases if word in phrase.split() and phrase != word), word
        )
        if not any(_extract_stems(term) & _extract_stems(name_part) for name_part in name_parts):
            name_parts.append(term)
    return ", ".join(name_parts[:_WORDS_PER_NAME])


def inherit_topic_names(
    lineage: TopicLineage, old_names: Mapping[int, str], top_words: Sequence[Sequence[str]]
) -> dict[int, str]:
    """Return the names that new topics inherit through `lineage` from `old_names`. Both are by topic index, from 0.

    A merged topic joins its parents' names. Each part of a split appends a distinctive word from its `top_words`.
    """
    has_name = np.isin(np.arange(lineage.parent_weights.shape[1]), list(old_names))
    names = {
        topic: " + ".join(
            dict.fromkeys(
                old_names[parent]
                for parent in np.argsort(-parent_weights).tolist()
                if parent in old_names and parent_weights[parent]
            )
        )
        for topic, parent_weights in enumerate(lineage.parent_weights)
        if parent_weights @ has_name >= 0.5
    }
    duplicate_names = {name for name, count in Counter(names.values()).items() if count > 1}

    def select_distinctive_word(topic: int) -> str:
        sibling_words = {
            word
            for sibling in names
            if sibling != topic and names[sibling] == names[topic]
            for word in top_words[sibling][:5]
        }
        return next((word for word in top_words[topic] if word not in sibling_words), top_words[topic][0])

    return {
        topic: f"{name}: {select_distinctive_word(topic)}" if name in duplicate_names else name
        for topic, name in names.items()
    }


def _extract_stems(phrase: str) -> set[str]:
    return {word[:_STEM_LENGTH] for word in phrase.split()}
