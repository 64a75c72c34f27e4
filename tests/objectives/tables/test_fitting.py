import numpy as np
import pandas as pd
import pytest

from objectives.errors import FewestError
from objectives.options import DataOptions
from objectives.tables.encoding import Input, decode, each_input, typed_labels
from objectives.tables.fitting import (
    column_kinds,
    fit_encoding,
    group_numbers,
    input_names,
    open_table,
)
from objectives.tables.labels import class_numbers, find_classes

ROWS = 100
SHUFFLED = np.random.default_rng(0).permutation(ROWS)
HEAT = (SHUFFLED * 0.37 + 5).round(2)
STATE = ["ok", "hot"] * (ROWS // 2)
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(SHUFFLED // 2, "D")
NEW_YEAR = 1_704_067_200


@pytest.fixture
def saved(tmp_path):
    def saved(**columns):
        frame = pd.DataFrame({"heat": HEAT, "state": STATE} | columns)
        frame.to_csv(tmp_path / "table.csv", index=False)
        return tmp_path / "table.csv"

    return saved


def fit(source, **options):
    sheet, roles = open_table(source, DataOptions(label="state", **options))
    return fit_encoding(sheet, roles, np.arange(len(sheet)))


def names(source, **options):
    return input_names(fit(source, **options)[0]["inputs"])


def classes_of(source):
    sheet = open_table(source, DataOptions(label="state"))[0]
    classes = find_classes(sheet, "state")[0]
    class_numbers(sheet, "state", classes)
    return classes


@pytest.mark.parametrize(
    ("name", "cells", "why"),
    [
        ("same", 1, "constant"),
        ("blank", None, "constant"),
        ("n", SHUFFLED + 5, "ids"),
        ("sample_id", SHUFFLED * 7, "ids"),
        ("frame_index", np.arange(ROWS) * 7, "ids"),
        ("name", [f"unit {i}" for i in SHUFFLED], "ids"),
        ("ticket", [f"{'PC ' * (i % 4 == 0)}{i * 613}" for i in range(ROWS)], "ids"),
        ("day", DAYS.sort_values(), "order"),
        ("day", [f"0{1 + i // 20}/02/2024" for i in range(ROWS)], "order"),
        ("seen", DAYS + pd.to_timedelta(SHUFFLED * 61, "s"), "order"),
        ("Timestamp", NEW_YEAR + np.arange(ROWS) * 60, "order"),
    ],
)
def test_a_column_that_cannot_help_is_left_out_and_named(saved, name, cells, why):
    encoding, x, (note,) = fit(saved(**{name: cells}))
    assert x.shape == (ROWS, 1) and encoding["inputs"][0]["name"] == "heat"
    assert why in note and repr(name) in note


def test_use_and_category_override_a_guess(saved):
    path = saved(n=SHUFFLED, day=DAYS.sort_values(), zip=[60601, 94103, 10001, 10001] * 25)
    assert names(path) == ("heat", "zip")
    chosen = names(path, use=("N", "day"), category=("-1",), ignore=("heat",))
    assert chosen == ("n", "day", "zip=10001", "zip=60601", "zip=94103")
    with pytest.raises(FewestError, match="--ignore and --use both name 'n'"):
        fit(path, use=("n",), ignore=("n",))


def test_a_measurement_may_be_called_an_index(saved):
    assert names(saved(air_quality_index=SHUFFLED * 3)) == ("heat", "air_quality_index")


def test_a_group_is_numbered_and_is_no_input(saved):
    sheet, roles = open_table(
        saved(who=["bo", "Al", "al", "cy"] * 25), DataOptions(label="state", group="WHO")
    )
    assert group_numbers(sheet, roles)[:5].tolist() == [0, 1, 1, 2, 0]
    encoding = fit_encoding(sheet, roles, np.arange(ROWS))[0]
    assert column_kinds(sheet, encoding) == {"heat": "number", "state": "class", "who": "group"}


def test_two_values_take_one_input(saved):
    encoding, x, _ = fit(saved(door=["Yes", "yes", "no", "yes"] * 25))
    assert each_input(encoding)[1:] == [Input("door", "yes", fill=1)]
    assert x[:4, 1].tolist() == [1, 1, 0, 1]
    assert decode(x[:3], encoding)["door"] == ["yes", "yes", "no"]


@pytest.mark.parametrize(
    "cells", [[None, 1] * 50, [None, 3, None, 4, None, 5, None, 9, None, 2] * 10]
)
def test_empty_cells_that_tell_the_class_stay_apart(saved, cells):
    x = fit(saved(alarm=cells))[1]
    assert (x[:, 1] > 0).tolist() == [state == "hot" for state in STATE]


def test_other_empty_cells_take_a_median_that_the_column_holds(saved):
    assert fit(saved(count=[None, None, 1, 2, 3, 4, 5, 6, 7, 8] * 10))[1][:2, 1].tolist() == [4, 4]


@pytest.mark.parametrize(
    "style", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y 12:00 AM"]
)
def test_a_date_is_one_number(saved, style):
    encoding, x, _ = fit(saved(made=DAYS.strftime(style)))
    assert x[:, 1].tolist() == (NEW_YEAR + SHUFFLED // 2 * 86_400).tolist()
    assert decode(x, encoding)["made"] == DAYS.strftime("%Y-%m-%d").tolist()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["03/04/2024", "01/02/2024"] * 50, "line 2: '03/04/2024' .* day or its month first"),
        ([*DAYS.strftime("%F")[1:], "2024-02-30"], "line 101: '2024-02-30' .* is not a date"),
        ([f"{heat} kg" for heat in HEAT], "line 2: .* Move the unit"),
        (["north", "south", "#REF!", "east"] * 25, "line 4: '#REF!' in 'odd' is a formula's error"),
    ],
)
def test_unclear_cells_are_refused(saved, cells, message):
    with pytest.raises(FewestError, match=message):
        fit(saved(odd=cells))


def test_an_offset_is_used_only_where_float32_would_lose_the_variation(saved):
    seconds = NEW_YEAR + SHUFFLED % 10
    encoding, x, _ = fit(saved(volts=4000 + HEAT, count=30_000 + SHUFFLED % 3, clock=seconds))
    assert [each.offset for each in each_input(encoding)] == [0, 0, 0, NEW_YEAR + 4]
    assert np.diff(np.unique(x[:, -1])).tolist() == [1] * 9


def test_an_outlier_is_kept_and_named(saved):
    _, x, (note,) = fit(saved(heat=np.where(np.arange(ROWS) == 40, 999_999, HEAT)))
    assert x[40, 0] == 999_999 and "'999999.0' in 'heat' (line 42)" in note


@pytest.mark.parametrize(
    ("heat", "dtype"), [(SHUFFLED // 2, np.int8), (SHUFFLED * 3, np.int16), (HEAT, np.float32)]
)
def test_rows_with_categories_take_the_narrowest_exact_type(saved, heat, dtype):
    x = fit(saved(heat=heat, site=list("abcd") * 25))[1]
    assert x.dtype == dtype
    np.testing.assert_array_equal(x[:, 0], heat.astype(np.float32))
    np.testing.assert_array_equal(x[:, 1:], np.tile(np.eye(4), (25, 1)))


def test_a_frame_and_its_files_give_the_same_inputs(tmp_path):
    frame = pd.DataFrame(
        {
            "heat": HEAT / 7,
            "count": pd.array([1, 2, None, 4, 9] * 20, "Int64"),
            "on": [True, False, False, True] * 25,
            "maybe": pd.array([True, None, False, True, True] * 20, "boolean"),
            "site": pd.Categorical(["a", "b", None, "b", "c"] * 20, [*"abcd"]),
            "note": ["x", "y", "z", None] * 25,
            "made": DAYS.tz_localize("Asia/Tokyo"),
            "state": STATE,
        }
    )
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    x = fit(frame)[1]
    assert x.shape == (ROWS, 15) and x[:, -1].min() == np.float32(NEW_YEAR - 9 * 3600)
    for file in tmp_path.iterdir():
        np.testing.assert_array_equal(fit(file)[1], x)
        assert names(file) == names(frame)


def test_a_frames_own_categories_are_not_numbers():
    frame = pd.DataFrame({"zip": pd.Categorical([7, 20, 100, 7] * 25), "state": STATE})
    assert names(frame) == ("zip=100", "zip=20", "zip=7")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (np.arange(5), r"its shape is \(5,\)"),
        (pd.DataFrame(columns=["a", "state"]), r"its shape is \(0, 2\)"),
        (pd.DataFrame([[1, 2, 3]], columns=["a", "a", "state"]), "more than one column"),
        (pd.DataFrame({"a": [1, np.inf], "state": [0, 1]}), "DataFrame, row 2: 'inf' in 'a'"),
        (np.ones((2, 2), complex), "not complex128"),
        ({"a": [1]}, "not dict"),
    ],
)
def test_faulty_rows_in_memory_are_refused(rows, message):
    with pytest.raises(FewestError, match=message):
        fit(rows)


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["10", "2", "2.0", "-1"], ("-1", "2", "10")),
        (["Yes", "Yes", "yes.", "no"], ("no", "Yes")),
        (["a", "A", "b", "b"], ("A", "a", "b")),
        (["None", "mild", "bad", "bad"], ("bad", "mild", "None")),
        (["NA", "EU", "APAC", "EU"], ("APAC", "EU", "NA")),
        (["+", "-", "+", "-"], ("+", "-")),
    ],
)
def test_spellings_of_a_class(saved, cells, classes):
    assert classes_of(saved(state=cells * 25)) == classes


@pytest.mark.parametrize(
    "cells", [["0", "1", "NA"], ["0", "1", "None"], ["Y", "N", "NA"], ["ok", "hot", "NA"]]
)
def test_a_word_for_unknown_is_no_class(saved, cells):
    with pytest.raises(FewestError, match="line 4: no class is given"):
        classes_of(saved(state=[*cells, cells[0]] * 25))


def test_a_quantity_is_no_class(saved):
    with pytest.raises(FewestError, match="Fewest classifies, and does not do regression"):
        classes_of(saved(state=HEAT))


@pytest.mark.parametrize(
    "labels",
    [
        [False, True],
        [-1, 3],
        [0.5, 2.0],
        [" a", "?", "Ok", "ok"],
        ["1", "2"],
        pd.Categorical([3, 4]),
    ],
)
def test_labels_from_memory_come_back_as_they_were(labels):
    frame = pd.DataFrame({"heat": HEAT[: len(labels)], "state": labels})
    found = typed_labels(fit(frame)[0], classes_of(frame)).tolist()
    assert [(each, type(each)) for each in found] == [(each, type(each)) for each in list(labels)]
