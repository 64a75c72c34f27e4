import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from objectives.errors import FewestError
from objectives.options import DataOptions
from objectives.tables.fitting import fit_encoding, open_table
from objectives.tables.matching import read_inputs, read_labelled

CLASSES = ("hot", "ok")
FORMAT_1 = {
    "inputs": [
        {"name": "heat", "fill": 4001.5, "offset": 4000.0},
        {"name": "site", "categories": ["north", "south"]},
    ],
    "label": "state",
    "file_columns": ["id", "heat", "site", "state"],
    "header": True,
    "held_out": True,
}


@pytest.fixture
def file(tmp_path):
    def file(*lines):
        (tmp_path / "rows.csv").write_text("\n".join(lines))
        return tmp_path / "rows.csv"

    return file


def encoding_of(source, **options):
    sheet, roles = open_table(source, DataOptions(label="state", **options))
    return json.loads(json.dumps(fit_encoding(sheet, roles, np.arange(len(sheet)))[0]))


@pytest.fixture
def reread(file):
    """Train on one column's cells, and read it again from others."""

    def reread(trained, new, **options):
        rows = [f"{cell};ok" for cell in trained]
        encoding = encoding_of(file("value;state", *rows), **options)
        return read_inputs(file("value;other", *(f"{cell};x" for cell in new)), encoding, CLASSES)

    return reread


@pytest.mark.parametrize(
    ("trained", "new", "values"),
    [
        (["95.164", "1.200.000"], ["180.000", "150.500"], [180_000, 150_500]),
        (["95.164", "1200.5"], ["180.000"], [180]),
        (["95164", "200000"], ["180.000", "150.500"], [180_000, 150_500]),
        (["1,200.50", "80.25"], ["1,100"], [1100]),
        (["1,25", "7,5"], ["5.164"], [5.164]),
        (["1.25", "7.5"], ["5,164"], [5.164]),
        (["1.25", "7.5"], ["5,1", "2"], [5.1, 2]),
        (["5%", "80%"], ["7", "50"], [0.07, 0.5]),
        (["5%", "80%"], ["0.07"], [0.07]),
        (["5", "80"], ["7%"], [7]),
        (["True", "False"], ["1", "0", "1.0", "no"], [1, 0, 1, 0]),
        (["1", "0"], ["TRUE", "false"], [1, 0]),
        (["x", ""], ["NA", "X"], [0, 1]),
        (["1970-01-03", "1970-01-02", "1970-01-05"], ["2 Jan 1970"], [86_400]),
        (["13/01/1970", "02/01/1970", "05/01/1970"], ["02/01/1970"], [86_400]),
        (["01/13/1970", "01/02/1970", "01/05/1970"], ["01/02/1970"], [86_400]),
        (["01/13/1970", "01/02/1970", "01/05/1970"], ["13/01/1970"], [12 * 86_400]),
    ],
)
def test_cells_mean_what_they_meant_in_training(reread, trained, new, values):
    np.testing.assert_allclose(reread(trained, new).x[:, 0], values, rtol=1e-6)


def test_a_category_is_known_without_its_leading_zeros(reread):
    inputs = reread(["00501", "01234", "?"], ["1234", "501.0", ""], category=("value",))
    assert inputs.x.tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 1]] and not inputs.notes


@pytest.mark.parametrize(
    ("trained", "new", "message"),
    [
        (["north", "south", "east"], ["0", "2"], "'0' in 'value' is none of training's"),
        (["f", "m"], ["0"], "is none of training's"),
        (["yes", "no"], ["ja", "nein"], "is none of training's"),
        (["5", "80"], ["yes"], "is not a number"),
        (["5", "80"], ["inf"], "is past the limit"),
        (["2024-01-03", "2024-01-02", "2024-01-05"], ["45182"], "is not a date"),
        (["2024-01-03", "2024-01-02", "2024-01-05"], ["01/02/2024"], "day or its month first"),
    ],
)
def test_cells_that_cannot_mean_the_same_are_refused(reread, trained, new, message):
    with pytest.raises(FewestError, match=f"line 2: .*{message}"):
        reread(trained, new)


def test_values_far_from_trainings_are_noted(reread):
    assert "far outside" in reread(["1.5", "2.5"], ["1500", "2100"]).notes[0]


def test_a_format_1_encoding_matches_columns_by_name_and_notes_stand_ins(file):
    path = file("SITE,ReadingId,Heat", "NORTH ,07,", "moon,08,4003")
    inputs = read_inputs(path, FORMAT_1, CLASSES)
    assert inputs.x.tolist() == [[1.5, 1, 0], [3, 0, 0]] and inputs.y is None
    assert (inputs.id_name, inputs.ids.tolist()) == ("ReadingId", ["07", "08"])
    assert "filled as in training in 'heat'" in inputs.notes[0]
    assert "known ones in 'site'" in inputs.notes[1]


def test_only_the_needed_columns_are_asked_for(file):
    path = file("site,note", "south,x")
    with pytest.raises(FewestError, match=r"lacks the training column.* 'heat'"):
        read_inputs(path, FORMAT_1, CLASSES)
    assert read_inputs(path, FORMAT_1, CLASSES, needed={"site"}).x.tolist() == [[1.5, 0, 1]]


@pytest.mark.parametrize("row", ["1,4002,south,ok", "1,4002,south", "4002,south"])
def test_without_a_header_columns_go_by_position(file, row):
    for source in (file(row, row), np.array([row.split(",")] * 2)):
        assert read_inputs(source, FORMAT_1, CLASSES).x.tolist() == [[2, 0, 1]] * 2


def test_classes_that_end_in_a_dot_are_matched_with_a_note(file):
    path = file("heat,site,state", "1,north,ok.", "2,north,hot.")
    rows, notes = read_labelled(path, FORMAT_1, CLASSES)
    assert rows.y.tolist() == [1, 0] and "'ok.' as 'ok'" in notes[-1]


def test_an_array_a_frame_and_a_file_give_the_same_inputs(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.normal(size=50), "same": 1, "b": 1e9 + random.random(50)})
    encoding = encoding_of(frame.assign(who=range(50), state=["ok", "hot"] * 25), group="who")
    frame.loc[3, ["a", "b"]] = np.nan
    frame.to_csv(tmp_path / "new.csv", index=False)
    expected = read_inputs(tmp_path / "new.csv", encoding, CLASSES).x
    assert np.abs(expected[:, 1]).max() < 1
    array = frame.to_numpy()
    for source in (array, array.astype(object), frame, frame.iloc[:, ::-1].convert_dtypes()):
        inputs = read_inputs(source, encoding, CLASSES)
        np.testing.assert_array_equal(inputs.x, expected)
        assert "filled as in training in 'a', 'b'" in inputs.notes[0]
    with pytest.raises(FewestError, match="array, row 1: '1e\\+300' in 'column 1' is past"):
        read_inputs(np.array([[1e300, 1, 1]]), encoding, CLASSES)


def test_an_array_needs_only_numpy():
    script = f"""
import sys, numpy
from objectives.tables.matching import read_inputs
rows = numpy.array([[4002.5, "south"]], object)
print(read_inputs(rows, {FORMAT_1}, ()).x.tolist(), {{"pandas", "pyarrow"}} & set(sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[3])
    assert output.decode().strip() == "[[2.5, 0.0, 1.0]] set()"


CELLS = [
    "",
    "NA",
    "0",
    "1",
    "1.0",
    "-7",
    "1.234",
    "1,234",
    "2,5",
    "7%",
    "1e29",
    "inf",
    "yes",
    "No.",
]
CELLS += ["a", "A", "a.", "007", "2024-01-02", "13/01/2024", "01/02/2024", "12:30", "0001-01-01"]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(CELLS), min_size=1, max_size=4), st.booleans())
def test_any_column_is_refused_or_read_again_as_it_was_fitted(tmp_path_factory, cells, as_category):
    path = tmp_path_factory.mktemp("any") / "rows.csv"
    path.write_text("value;state\n" + "".join(f"{cell};ok\n" for cell in cells * 2))
    options = DataOptions(label="state", category=("value",) * as_category, use=("value",))
    try:
        sheet, roles = open_table(path, options)
        encoding, x, _ = fit_encoding(sheet, roles, np.arange(len(sheet)))
    except FewestError:
        return
    assert np.isfinite(x).all()
    np.testing.assert_array_equal(read_inputs(path, encoding, CLASSES).x, x)
