"""Named arrays with a JSON description, as bytes that open without running any code."""

import base64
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


def mask_to_text(mask: Array) -> str:
    return base64.b64encode(np.packbits(mask).tobytes()).decode()


def mask_from_text(text: str, length: int) -> Array:
    return np.unpackbits(np.frombuffer(base64.b64decode(text), np.uint8), count=length) > 0


def among(rows: Array, others: Array) -> Array:
    """Whether each row is equal to one of the others."""
    kind = np.result_type(rows, others)
    known, sought = (_whole(x.astype(kind, copy=False)) for x in (others, rows))
    known.sort()
    return np.asarray(known.take(np.searchsorted(known, sought), mode="clip") == sought)


def row_numbers(x: Array) -> Array:
    """Number the distinct rows from 0, in the order in which they first appear."""
    values = x[:, 0] if x.shape[1] == 1 else _whole(x)  # Plain numbers sort much faster.
    _, firsts, numbers = np.unique(values, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(firsts))[numbers])


def _whole(x: Array) -> Array:
    """Each row as one value."""
    return np.ascontiguousarray(x + 0).view(f"V{x[0].nbytes}").ravel()  # -0.0 + 0 is 0.0.
