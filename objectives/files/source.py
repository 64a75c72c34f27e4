"""All that can stand for a table."""

import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    import pandas as pd

    from objectives.arrays import Array

Source: TypeAlias = "Path | str | zipfile.Path | pd.DataFrame | Array"
File = Path | zipfile.Path
