"""Tests of model export in BigARTM's format."""

import numpy as np

from pressgauge.analysis.topics import bigartm


def test_exported_model_loads_in_bigartm_and_infers_the_same_theta(
    needs_bigartm, fit_result, streams, tmp_path
):
    output_path = tmp_path / "темы.model"
    output_path.write_text("an earlier export")
    bigartm.export_bigartm_model(fit_result.model, output_path)
    artm = bigartm.load_bigartm()
    counts = fit_result.model.vocabulary.count_terms(streams)
    batch = artm.messages.Batch(
        id="5f0c7e1a-0000-4000-8000-000000000000", token=fit_result.model.vocabulary.terms
    )
    for index in range(len(streams)):
        row = counts[[index]]
        batch.item.add(id=index, token_id=row.indices.tolist(), token_weight=row.data.tolist())
    with artm.ARTM(num_topics=1) as artm_model:
        artm_model.load(str(output_path))
        artm_model.master.import_batches([batch])
        dense_format = artm.wrapper.constants.ThetaMatrixType_Dense
        _, theta = artm_model.master.transform(batch_filenames=[batch.id], theta_matrix_type=dense_format)
    np.testing.assert_allclose(theta, fit_result.model.infer(streams), atol=1e-5)
