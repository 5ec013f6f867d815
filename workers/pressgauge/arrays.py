"""Serializes named arrays as NumPy's `.npz`, without pickles, so that loading a model runs no code."""

import io
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type TextEncoderFunction = Callable[[Sequence[str]], Array]  # returns one embedding row per text


def serialize_arrays(arrays: Mapping[str, Array]) -> bytes:
    """Return `arrays` as the bytes of an `.npz` file. The bytes depend on the order of the keys."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def deserialize_arrays(npz_bytes: bytes) -> dict[str, Array]:
    """Return the arrays in `npz_bytes` by name. Raise ValueError if one needs unpickling."""
    with np.load(io.BytesIO(npz_bytes), allow_pickle=False) as archive:
        return dict(archive)
