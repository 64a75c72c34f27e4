import gzip
import io
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from objectives.errors import FewestError
from objectives.files import limits
from objectives.files.sheet import read_sheet

CLEAN = "heat,load,state\n1.5,10,ok\n-2.25,2000,bad\n3,30,ok\n"


@pytest.fixture
def read(tmp_path):
    def read(content, expected=()):
        path = tmp_path / "file.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sheet(path, expected)

    return read


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def workbook(*rows):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["A cover sheet"])
    hidden = book.create_sheet("Workings")
    hidden["Z99"], hidden["A1"], hidden.sheet_state = 1, 1, "hidden"
    sheet = book.create_sheet("Readings")
    for row in rows:
        sheet.append([None, *row])
    book.save(buffer)
    return buffer.getvalue()


FORMS = {
    "clean": CLEAN,
    "crlf and a byte-order mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "lined up with tabs": "heat\tload\tstate\n1.5\t\t10\t\tok\n-2.25\t2000\tbad\n3\t\t30\tok\n",
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "upper-case names": CLEAN.replace("heat,load,state", "HEAT,Load ,STATE"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces before quotes": CLEAN.replace(",ok", ', "ok"'),
    "tabs": CLEAN.replace(",", "\t"),
    "lined up with spaces": CLEAN.replace(",", "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("2000", "2.000"),
    "thousands commas": CLEAN.replace("2000", '"2,000"'),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("-2.25", '"-2,25"'),
    "money and a minus sign": CLEAN.replace("10", "$10").replace("-", "\u2212"),
    "accountants' brackets": CLEAN.replace("-2.25", "(2.25)"),
    "whole numbers as decimals": CLEAN.replace("0,", "0.0,"),
    "empty rows": "\n" + CLEAN.replace("ok\n", "ok\n\n  \n,,\n"),
    "a title": "Readings, week 3\n\n" + CLEAN,
    "padded titles": "Readings,,\nMade by,the logger,\n,,\n" + CLEAN,
    "a long preamble": "# a comment\n" * 30 + CLEAN,
    "a separator ending each row": CLEAN.replace("\n", ",\n").replace("state,", "state"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "zip": zipped({"data/a.csv": CLEAN, "__MACOSX/data/._a.csv": "?"}),
    "xlsx": workbook(
        ["Title"], ["heat", "load", "state"], [1.5, 10, "ok"], [-2.25, 2000, "bad"], [3, 30, "ok"]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(read, form):
    sheet = read(FORMS[form])
    assert len(sheet.columns) == 3
    assert sheet.numbers(sheet.find("heat")).tolist() == [1.5, -2.25, 3]
    assert sheet.numbers(sheet.find("load")).tolist() == [10, 2000, 30]
    assert sheet.texts(sheet.find("state")).tolist() == ["ok", "bad", "ok"]


@pytest.mark.parametrize(
    ("text", "expected", "first_name", "rows"),
    [
        ("1,2,ok\n3,4,bad\n5,6,ok\n", [], "column 1", 3),
        ("\ufeff1,2,rare\n3,4,bad\n5,6,bad\n", [], "column 1", 3),
        ("?,2,ok\n3,4,bad\n5,6,ok\n", [], "column 1", 3),
        (",,1\n3,4,0\n5,6,1\n", [], "column 1", 3),
        ("about 1,2,ok\n3,4,bad\n5,6,ok\n", [], "column 1", 3),
        ("low,red,yes\nhigh,red,no\nlow,blue,yes\n", [], "column 1", 3),
        ("size,colour,sold\nhigh,red,no\nlow,blue,yes\n", [], "size", 2),
        ("0,1,2,3\n.5,.1,.2,1\n.4,.3,.2,0\n", [], "0", 2),
        ("400,410,420,kind\n.5,.1,.2,1\n.4,.3,.2,0\n", [], "400", 2),
        ("900,800,kind\n.5,.1,oak\n.4,.3,ash\n", ["kind"], "900", 2),
    ],
)
def test_a_header_is_told_from_a_first_row(read, text, expected, first_name, rows):
    sheet = read(text, expected)
    assert (next(iter(sheet.columns)), len(sheet)) == (first_name, rows)


def test_row_names_without_a_heading_are_an_id_column(read):
    sheet = read('"heat","state"\n"1",2.5,"ok"\n"2",3.5,"bad"\n')
    assert list(sheet.columns) == ["column 1", "heat", "state"]
    assert sheet.is_named_as_id("column 1") and "names were moved right" in sheet.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_text_as_excel_saves_it(read, encoding):
    sheet = read("heat (°C),state\n1,défaut\n2,€€\n".encode(encoding))
    assert "heat (°C)" in sheet.columns and sheet.texts("state").tolist() == ["défaut", "€€"]


def test_a_quoted_cell_may_hold_another_separator_and_a_line_break(read):
    sheet = read("a,note,b\n" + '1,"seen; ok; twice\nrecheck; soon; maybe",2\n' * 5)
    assert sheet.numbers("b").tolist() == [2] * 5


def test_two_tabs_are_an_empty_cell_where_all_lines_agree(read):
    sheet = read("a\tb\tc\n1\t\t3\n4\t\t6\n7\t\t9\n")
    assert sheet.numbers("c").tolist() == [3, 6, 9]


def test_a_formulas_error_is_no_empty_cell(read):
    sheet = read(workbook(["heat", "state"], [1, "ok"], ["#DIV/0!", "ok"], [3, "bad"]))
    with pytest.raises(FewestError, match="line 3: '#DIV/0!' in 'heat'"):
        sheet.numbers("heat")


def test_a_small_file_asks_for_little_memory(read):
    read(CLEAN)  # Imports are not counted.
    tracemalloc.start()
    read(gzip.compress(CLEAN.encode()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("heat,load,state\n", "no rows"),
        ("Title\n\n" + CLEAN + "\n4,ok\n", r"line 8: 2 field\(s\), where other rows have 3"),
        ("1,2\n1,2,3\n4,5,6\n7,8,9\n", r"line 1: 2 field\(s\)"),
        (CLEAN.replace("bad", '"bad') + "4,40,ok\n", "line 3: a quotation mark is not closed"),
        (CLEAN.replace("load", "heat"), "line 1: more than one column is named 'heat'"),
        (bytes(range(256)), "line 1: this is not text"),
        ("% made up\n@RELATION parts\n@data\n1,2\n", "in the ARFF format"),
        ("0 1:16 2:0.7\n1 1:33 2:0.1\n", "in the LIBSVM format"),
        ('[{"a": 1, "b": 2},\n {"a": 3, "b": 4}]', "in the JSON format"),
        (b"PAR1\x15 cut short", "Cannot read the Parquet file"),
        (CLEAN + "Total,2040,\n", "line 5: 'Total' starts a row of totals"),
        (CLEAN.replace("state\n", "state\n-,-,\n"), "line 2: this row holds no values"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "Cannot unpack"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "holds 'a.csv', 'b.csv'"),
        (zipped({"xl/workbook.xml": "?"}), "Cannot open the workbook"),
        ("1," * limits.COLUMNS + "1\n", "limit of 10,000 columns"),
        (gzip.compress(b"\n" * (limits.LINES + 1), 1, mtime=0), "limit of 20,000,000 lines"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "file",
)
def test_faulty_files_are_refused_with_their_cause(read, content, message):
    with pytest.raises(FewestError, match=message):
        read(content)


@pytest.mark.parametrize("pack", [str.encode, lambda text: gzip.compress(text.encode())])
def test_the_limit_on_bytes_applies_after_unpacking(read, monkeypatch, pack):
    monkeypatch.setattr(limits, "BYTES", 1000)
    with pytest.raises(FewestError, match="limit of 1,000 bytes"):
        read(pack(CLEAN * 100))


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("1O", "not a number"), ("inf", "past the limit"), ('"1,234"', "unclear")],
)
def test_a_bad_number_is_named_by_its_line(read, cell, cause):
    sheet = read(f'load,state\n1,"two\nlines"\n\n,\n{cell},ok\n3,ok\n4,ok\n')
    with pytest.raises(FewestError, match=f"file.csv, line 6: .* in 'load' is {cause}"):
        sheet.numbers("load")


def test_words_for_unknown_are_empty_cells_and_percentages_are_shares(read):
    values = read("a,b\n12.5%,x\nN/A,x\n,x\n?,x\n").numbers("a")
    np.testing.assert_array_equal(values, [0.125, np.nan, np.nan, np.nan])


@given(
    st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 2), min_size=1, max_size=8),
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", ".")]),
    st.booleans(),
)
def test_numbers_survive_any_separator_and_mark(tmp_path_factory, rows, marks, header):
    separator, decimal = marks
    lines = [separator.join(repr(value).replace(".", decimal) for value in row) for row in rows]
    path = tmp_path_factory.mktemp("numbers") / "numbers.csv"
    path.write_text("\n".join([f"a{separator}b"] * header + lines))
    sheet = read_sheet(path)
    assert list(zip(*map(sheet.numbers, sheet.columns), strict=True)) == rows


@given(st.text('01,;\t ."\r\na-', max_size=40))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("text") / "text.csv"
    path.write_bytes(text.encode())
    try:
        sheet = read_sheet(path)
    except FewestError as error:
        assert "text.csv" in str(error)
    else:
        assert {len(sheet.parse(name)[0]) for name in sheet.columns} == {len(sheet)} != {0}
