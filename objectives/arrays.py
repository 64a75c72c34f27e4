"""Named arrays with a JSON description, as bytes that open without running any code."""

import io
import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def pack(description: dict[str, Any], arrays: dict[str, Array]) -> bytes:
    """Return an .npz file holding the arrays, and the description under `description`."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, description=json.dumps(description), **arrays)
    return buffer.getvalue()


def unpack(data: bytes) -> tuple[dict[str, Any], dict[str, Array]]:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop("description").item()), arrays


def among(rows: Array, others: Array) -> Array:
    """Whether each row is equal to one of the others."""
    known, sought = np.sort(_whole(others.astype(rows.dtype, copy=False))), _whole(rows)
    return np.asarray(known.take(np.searchsorted(known, sought), mode="clip") == sought)


def _whole(x: Array) -> Array:
    """Each row as one value."""
    return np.ascontiguousarray(x + 0).view(f"V{x[0].nbytes}").ravel()  # -0.0 + 0 is 0.0.
