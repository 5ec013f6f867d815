"""The download cache."""

import pytest

from pressgauge.downloads import ensure_cached_directory


def test_interrupted_download_is_restarted_and_complete_download_is_reused(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)

    def interrupt_download(directory):
        (directory / "partial").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ensure_cached_directory("package", interrupt_download)
    ensure_cached_directory("package", lambda directory: (directory / "complete").touch())
    cached_directory = ensure_cached_directory("package", interrupt_download)
    assert [path.name for path in cached_directory.glob("[!.]*")] == ["complete"]
