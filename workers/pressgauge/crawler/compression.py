"""Compression of stored pages and cached link sources."""

from compression import zstd


def compress_body(body: bytes) -> bytes:
    """Return `body` compressed with Zstandard."""
    return zstd.compress(body, level=1)


def decompress_body(compressed_body: bytes) -> bytes:
    """Return the body from which `compress_body` made `compressed_body`."""
    return zstd.decompress(compressed_body)
