"""The BigARTM engine: fits φ with the BigARTM library, and exports models in its format."""

import shutil
import struct
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import sparse

from pressgauge.analysis.topics.bigartm_loader import load_bigartm
from pressgauge.analysis.topics.em_schedule import DOCUMENT_PASS_COUNT
from pressgauge.analysis.topics.kernels import THREAD_COUNT
from pressgauge.analysis.topics.model import TopicModel
from pressgauge.analysis.topics.regularizers import Regularizers
from pressgauge.arrays import Array

EPOCH_COUNT = 12

_MAX_BATCH_SIZE = 2000


def prepare_engine() -> None:
    """Import BigARTM, downloading it if necessary. Raise UserError on an unsupported platform."""
    load_bigartm()


def fit_phi(
    counts: sparse.csr_array, initial_phi: Array, regularizers: Regularizers, epoch_count: int = EPOCH_COUNT
) -> Array:
    """Return φ fitted to `counts` (articles × terms) by `epoch_count` epochs of offline EM from `initial_phi`.

    BigARTM's threads add their counts in no fixed order, so two fits agree only up to rounding.
    """
    with open_artm_model(initial_phi, regularizers) as artm_model:
        batch_count = THREAD_COUNT * -(-counts.shape[0] // (_MAX_BATCH_SIZE * THREAD_COUNT))
        batch_ids = add_batches(artm_model, counts, batch_count)
        artm_model.master.fit_offline(batch_ids, [1.0] * len(batch_ids), epoch_count)
        return get_phi(artm_model)


def export_bigartm_model(model: TopicModel, output_path: Path) -> None:
    """Write the φ of `model` to `output_path`, for `artm.ARTM.load`. The file format cannot hold regularizers."""
    with (
        TemporaryDirectory() as directory,
        open_artm_model(model.phi, terms=model.vocabulary.terms) as artm_model,
    ):
        artm_model.save(str(Path(directory, "phi")))
        # Saved elsewhere first, because BigARTM's errors do not say why a path cannot be written.
        shutil.copyfile(Path(directory, "phi"), output_path)


@contextmanager
def open_artm_model(
    phi: Array, regularizers: Regularizers | None = None, terms: Sequence[str] = ()
) -> Iterator[Any]:
    """Yield an `artm.ARTM` with `phi` and `regularizers`. Its tokens are `terms`, by default the row indices."""
    artm = load_bigartm()
    rows_by_term = {term: row for row, term in enumerate(terms or map(str, range(len(phi))))}
    with artm.ARTM(
        num_topics=phi.shape[1], num_processors=THREAD_COUNT, num_document_passes=DOCUMENT_PASS_COUNT
    ) as artm_model:
        artm_model.master.create_dictionary(_build_dictionary("terms", rows_by_term))
        artm_model.initialize("terms")
        metadata, attached_phi = artm_model.master.attach_model(artm_model.model_pwt)
        attached_phi[:] = phi[[rows_by_term[token] for token in metadata.token]]
        if regularizers:
            _add_regularizers(artm_model, regularizers)
        yield artm_model


def add_batches(artm_model: Any, counts: sparse.csr_array, batch_count: int) -> list[str]:
    """Load `counts` into the memory of `artm_model` in at most `batch_count` batches, and return their ids."""
    batch_ids = []
    for rows in np.array_split(np.arange(counts.shape[0]), min(batch_count, counts.shape[0])):
        batch = _build_batch(counts[rows], rows)
        artm_model.master.import_batches([batch])
        batch_ids.append(batch.id)
    return batch_ids


def get_phi(artm_model: Any) -> Array:
    """Return the φ of `artm_model`, whose tokens must be row indices, in row order."""
    metadata, phi = artm_model.master.get_phi_matrix(artm_model.model_pwt)
    return np.asarray(phi[np.argsort([int(token) for token in metadata.token])], np.float32)


def _add_regularizers(artm_model: Any, regularizers: Regularizers) -> None:
    artm = load_bigartm()
    topic_names = np.array(artm_model.topic_names)
    for regularizer_type, taus in (
        (artm.SmoothSparseThetaRegularizer, regularizers.theta_smoothing),
        (artm.SmoothSparsePhiRegularizer, regularizers.phi_smoothing),
    ):
        for tau in set(taus.tolist()) - {0}:
            artm_model.regularizers.add(
                regularizer_type(tau=tau, topic_names=topic_names[taus == tau].tolist())
            )
    subject_topics = topic_names[~regularizers.background_mask].tolist()
    if regularizers.decorrelation:
        artm_model.regularizers.add(
            artm.DecorrelatorPhiRegularizer(tau=regularizers.decorrelation, topic_names=subject_topics)
        )
    if regularizers.coherence.nnz:
        _add_cooccurrence_dictionary(artm_model, "links", regularizers.coherence.tocoo())
        artm_model.regularizers.add(
            artm.ImproveCoherencePhiRegularizer(dictionary="links", topic_names=subject_topics)
        )


def _add_cooccurrence_dictionary(artm_model: Any, name: str, cooccurrences: sparse.coo_array) -> None:
    # BigARTM reads co-occurrences only from a file: a version byte, then length-prefixed messages.
    terms_message = _build_dictionary(name, map(str, range(cooccurrences.shape[0])))
    pairs_message = load_bigartm().messages.DictionaryData(
        cooc_first_index=cooccurrences.row.tolist(),
        cooc_second_index=cooccurrences.col.tolist(),
        cooc_value=cooccurrences.data.tolist(),
    )
    records = [
        struct.pack("i", message.ByteSize()) + message.SerializeToString()
        for message in (terms_message, pairs_message)
    ]
    with TemporaryDirectory() as directory:
        path = Path(directory, "links.dict")
        path.write_bytes(b"".join([b"\0", *records]))
        artm_model.master.import_dictionary(str(path), name)


def _build_dictionary(name: str, terms: Iterable[str]) -> Any:
    dictionary = load_bigartm().messages.DictionaryData(name=name, token=terms)
    dictionary.class_id.extend(["@default_class"] * len(dictionary.token))
    for field in (dictionary.token_value, dictionary.token_tf, dictionary.token_df):
        field.extend([1.0] * len(dictionary.token))
    return dictionary


def _build_batch(counts: sparse.csr_array, item_ids: Array) -> Any:
    term_indices, token_ids = np.unique(counts.indices, return_inverse=True)
    batch = load_bigartm().messages.Batch(id=str(uuid.uuid4()), token=map(str, term_indices.tolist()))
    for item_id, start, end in zip(item_ids.tolist(), counts.indptr[:-1], counts.indptr[1:], strict=True):
        batch.item.add(
            id=item_id, token_id=token_ids[start:end].tolist(), token_weight=counts.data[start:end].tolist()
        )
    return batch
