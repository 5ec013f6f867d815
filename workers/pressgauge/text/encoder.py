"""The sentence encoder, which maps texts to vectors that are close when their meanings are, across languages."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from typing import Any

import lazy_loader
import numpy as np
from more_itertools import chunked

from pressgauge.arrays import Array
from pressgauge.text.encoder_files import ctranslate2, ensure_converted_model

tokenizers = lazy_loader.load("tokenizers")

MAX_TOKENS = 64
_MAX_CHARACTERS = 16 * MAX_TOKENS  # more than MAX_TOKENS tokens can span
_TOKEN_BATCH_SIZE = 512
_CPU_COUNT = os.process_cpu_count() or 1


class SentenceEncoder:
    """The encoder `name`, whose `id` is a hash of its files. The weights are loaded on the first `encode`."""

    def __init__(self, name: str) -> None:
        self._model_directory = ensure_converted_model(name)
        self.id = (self._model_directory / "id").read_text()

    def encode(self, texts: Sequence[str]) -> Array:
        """Return a unit vector for the first MAX_TOKENS tokens of each of `texts`, independent of the other texts."""
        encodings = self._tokenizer.encode_batch([text[:_MAX_CHARACTERS] for text in texts])
        token_ids = [encoding.ids for encoding in encodings]
        # Only texts of one length share a batch: padding would waste time and change the last digits.
        indices_by_length = defaultdict(list)
        for text_index, text_token_ids in enumerate(token_ids):
            indices_by_length[len(text_token_ids)].append(text_index)
        batches = [
            batch
            for length, text_indices in indices_by_length.items()
            for batch in chunked(text_indices, _TOKEN_BATCH_SIZE // length)
        ]
        model = self._model

        def compute_mean_states(text_indices: list[int]) -> Array:
            output = model.forward_batch([token_ids[text_index] for text_index in text_indices])
            return np.asarray(output.last_hidden_state).mean(axis=1)

        with ThreadPoolExecutor(_CPU_COUNT) as pool:
            mean_states = np.concatenate(list(pool.map(compute_mean_states, batches)))
        vectors = mean_states[np.argsort(np.concatenate(batches))]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizer = tokenizers.Tokenizer.from_file(self._model_directory / "tokenizer.json")
        tokenizer.truncation = tokenizers.Truncation(max_length=MAX_TOKENS)
        tokenizer.padding = None
        return tokenizer.compile()

    @cached_property
    def _model(self) -> Any:
        return ctranslate2.Encoder(
            str(self._model_directory), compute_type="int8", inter_threads=_CPU_COUNT, intra_threads=1
        )


@cache
def load_encoder(name: str) -> SentenceEncoder:
    """Return the cached encoder for `name`: a model on the Hugging Face hub, or the absolute path of a directory.

    Raise UserError if `name` is not a supported model, and ServerError if the hub cannot be reached.
    """
    return SentenceEncoder(name)
