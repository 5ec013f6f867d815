"""Schedules for expectation-maximization (EM): the order of the batches of articles, and when φ is updated."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

DOCUMENT_PASS_COUNT = 10  # passes over an article's words to infer its θ

_MAX_BATCH_SIZE = 1000  # so that a batch's θ stays in the CPU cache
_MAX_PARTITIONS = 32  # of the corpus in one epoch; each partition is followed by an update
_MIN_PARTITIONS_WITHOUT_EXTRA_EPOCH = 4  # fewer partitions give too few updates
_OVERRELAXATION = 4.0
_SHORT_ARTICLE_WORDS_PER_TOPIC = 3  # below this, in the average article, leave-one-out is used
_PARTITION_WORD_FACTOR = 250  # a partition's words per topic, divided by the number of partitions


class PhiUpdate(NamedTuple):
    """One update of φ, from the given batches, with `pass_count` passes over each article."""

    batch_indices: Sequence[int]
    pass_count: int
    weight: float  # of these batches' counts, scaled to the full corpus, against all earlier counts


class EmSchedule(NamedTuple):
    """The batches, as slices of the corpus's rows, and the updates to run on them in order."""

    batches: Sequence[slice]
    updates: Sequence[PhiUpdate]
    overrelaxation: float = 0.0  # how far θ overshoots in every pass but the last
    leave_one_out: bool = False  # whether a word is excluded from the θ that assigns it to topics


def build_offline_schedule(article_count: int, epoch_count: int) -> EmSchedule:
    """Return the schedule of standard EM: `epoch_count` updates, each from all `article_count` articles."""
    batches = _split_into_batches(article_count, 1)
    return EmSchedule(batches, [PhiUpdate(range(len(batches)), DOCUMENT_PASS_COUNT, 1.0)] * epoch_count)


def build_online_schedule(article_count: int, word_count: float, topic_count: int) -> EmSchedule:
    """Return a schedule that updates φ often in the first epochs, and last from all `article_count` articles.

    The smaller `word_count` / `topic_count` is, the noisier an update from a partition is, so fewer are used.
    """
    ideal_partitions = round(math.sqrt(word_count / topic_count / _PARTITION_WORD_FACTOR))
    max_partitions = min(max(ideal_partitions, 1), _MAX_PARTITIONS, article_count)
    # Each epoch is a partition count and a pass count.
    epochs = [(max_partitions, 5), (-(-max_partitions // 2), 5), (-(-max_partitions // 6), 5), (1, 7)]
    if max_partitions < _MIN_PARTITIONS_WITHOUT_EXTRA_EPOCH:
        epochs.append((1, 7))
    batches = _split_into_batches(article_count, max_partitions)
    updates = [
        PhiUpdate(
            range(partition, len(batches), partition_count),
            pass_count,
            min(1.0, 1.2 * partition_count**-0.38),
        )
        for partition_count, pass_count in epochs
        for partition in range(partition_count)
    ]
    return EmSchedule(
        batches,
        updates,
        _OVERRELAXATION,
        leave_one_out=word_count / article_count < _SHORT_ARTICLE_WORDS_PER_TOPIC * topic_count,
    )


def _split_into_batches(article_count: int, partition_count: int) -> list[slice]:
    """Return slices of nearly equal size, whose number is a multiple of `partition_count`."""
    batch_count = partition_count * -(-article_count // (partition_count * _MAX_BATCH_SIZE))
    offsets = (article_count * index // batch_count for index in range(batch_count + 1))
    return [slice(start, end) for start, end in pairwise(offsets)]
