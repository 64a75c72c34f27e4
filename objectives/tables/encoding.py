"""How a table's cells become a network's inputs. Exports copy this: NumPy and pandas only.

`encoding["inputs"]` lists the columns that are read, in order. Each is one of:

- `{"name", "fill", "offset"}`: one input, the number (`fill` if the cell is empty) minus `offset`,
  subtracted in double precision;
- `{"name", "categories"}`: one input for each category, 1 where `category_key(cell)` equals it
  and 0 elsewhere, so that an unseen category gives all zeros.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd


def category_key(cell: object) -> str:
    """Letter case, outer spaces and the `.0` of a whole number make no difference."""
    text = unicodedata.normalize("NFKC", str(cell)).strip().lower()
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def encode(frame: pd.DataFrame, encoding: dict[str, Any]) -> np.ndarray:
    """The float32 inputs for each row of a frame that has the encoding's columns."""
    inputs = []
    for column in encoding["inputs"]:
        cells = frame[column["name"]]
        if "categories" in column:
            codes, words = pd.factorize(cells)
            keys = [*map(category_key, words), ""]  # An empty cell has the code -1.
            places = pd.Index(column["categories"]).get_indexer(pd.Index(keys))[codes]
            inputs += [places == place for place in range(len(column["categories"]))]
        else:
            values = cells.astype(float).fillna(column["fill"]).to_numpy()
            inputs.append((values - column["offset"]).astype(np.float32))
    return np.stack(inputs, axis=1, dtype=np.float32)


def encode_classes(cells: Iterable[object], classes: Sequence[str]) -> np.ndarray:
    """Each cell's class number, or -1 where it is none of the classes."""
    numbers = {category_key(name): number for number, name in enumerate(classes)}
    numbers |= {name: number for number, name in enumerate(classes)}
    found = [numbers.get(str(cell), numbers.get(category_key(cell), -1)) for cell in cells]
    return np.array(found, np.int16)
