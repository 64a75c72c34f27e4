"""What a file holds, as a search would read it."""

from pathlib import Path
from typing import Any

import numpy as np

from objectives.poker import hands
from objectives.poker.files import hands_in
from objectives.tables.sheet import read_sheet

FIRST_ROWS = 5


def summarise(path: Path, label: str | None = None, ignore: tuple[str, ...] = ()) -> dict[str, Any]:
    """Rows, columns, first rows and class counts, as JSON. With no `label`, the file is poker."""
    sheet = read_sheet(path, [] if label is None else [label, *ignore])
    notes, shown = list(sheet.notes), min(FIRST_ROWS, len(sheet))
    if label is None:
        x, y, _ = hands_in(sheet)
        classes = tuple(map(str, range(len(hands.CLASSES))))
        columns = dict(zip(hands.COLUMNS, ["suit", "rank"] * 5, strict=True))
        first = x[:shown].tolist()
        if y is not None:
            columns["class"] = "class"
            first = np.column_stack([x[:shown], y[:shown]]).tolist()
    else:
        from objectives.tables.fitting import fit_inputs
        from objectives.tables.labels import class_numbers, find_classes

        label = sheet.choose(label, "--label")
        classes, class_notes = find_classes(sheet, label)
        y = class_numbers(sheet, label, classes)
        inputs, _, input_notes = fit_inputs(sheet, label, ignore, np.arange(len(sheet)))
        notes += class_notes + input_notes
        columns = dict.fromkeys(sheet.columns, "left out") | {label: "class"}
        columns |= {c["name"]: "category" if "categories" in c else "number" for c in inputs}
        first = [[sheet.cell(name, row) for name in columns] for row in range(shown)]
    counts = [] if y is None else np.bincount(y, minlength=len(classes)).tolist()
    return {
        "file": sheet.name,
        "rows": len(sheet),
        "columns": list(columns),
        "column_kinds": list(columns.values()),
        "first_rows": first,
        "class_counts": dict(zip(classes, counts, strict=False)),
        "class_names": list(hands.CLASSES if label is None else classes)[: len(counts)],
        "notes": notes,
    }
