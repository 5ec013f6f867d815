"""A sample of the fault matrix. `python -m benchmarks.faults` runs all its trials."""

from contextlib import closing

import pytest

from tests.faults import matrix
from tests.faults.harness import FaultHarness
from tests.faults.snapshots import ReadSnapshot


@pytest.fixture(scope="module")
def harness(tmp_path_factory, search_url):
    with closing(FaultHarness(tmp_path_factory.mktemp("faults"), search_url=search_url)) as harness:
        yield harness


@pytest.mark.parametrize(
    ("stage_name", "fault_name"),
    [("version-switch", "postgres-crash"), ("alias-switch", "kill"), ("fit", "full-disk")],
)
def test_retry_matches_fault_free_run_and_readers_see_no_partial_state(harness, stage_name, fault_name):
    if reason := matrix.find_skip_reason(stage_name, fault_name):
        pytest.skip(reason)
    matrix.run_fault_trial(harness, stage_name, fault_name)


def test_trial_fails_if_breakpoint_is_never_reached(harness, monkeypatch):
    unreachable_stage = matrix.PipelineStage(matrix.STAGES["import"].setup, "INSERT ON labels")
    monkeypatch.setitem(matrix.STAGES, "unreachable", unreachable_stage)
    with pytest.raises(AssertionError, match="ended before the stage"):
        matrix.run_fault_trial(harness, "unreachable", "kill")


def test_find_inconsistency_detects_partial_results():
    def make_snapshot(*versions, **entries):
        return ReadSnapshot("The index", frozenset(versions), entries)

    initial = make_snapshot(1, a=1, b=1)
    after_nightly_run = make_snapshot(1, a=1, b=2, c=2)
    after_refit = make_snapshot(2, a=3, b=3)
    assert not make_snapshot(1, a=1, b=1, c=2).find_inconsistency(initial, after_nightly_run)
    assert "lacked" in make_snapshot(1, a=1).find_inconsistency(initial, after_nightly_run)
    assert "neither" in make_snapshot(1, a=1, b=0).find_inconsistency(initial, after_nightly_run)
    assert not after_refit.find_inconsistency(initial, after_refit)
    assert "neither" in make_snapshot(1, a=3, b=1).find_inconsistency(initial, after_refit)
    for partial_snapshot in (make_snapshot(), make_snapshot(2, a=3), make_snapshot(1, 2, a=3, b=1)):
        assert "part of a version" in partial_snapshot.find_inconsistency(initial, after_refit)
