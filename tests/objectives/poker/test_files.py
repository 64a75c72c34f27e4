import functools
import hashlib
import http.server
import threading
import zipfile

import numpy as np
import pooch
import pytest

from objectives.errors import FewestError
from objectives.loading import load_challenge, read_inputs
from objectives.options import DataOptions
from objectives.poker import uci
from objectives.poker.dealing import TEST_COUNTS, TRAIN_COUNTS, deal
from objectives.poker.domain import POKER
from objectives.poker.files import read_hands
from objectives.poker.hands import COLUMNS

HANDS = deal([3] * 10, seed=7)
CELLS = np.column_stack([HANDS.x, HANDS.y])


def text(cells, header=()):
    return "".join(",".join(map(str, row)) + "\n" for row in [*[header] * bool(header), *cells])


def write(path, cells, header=()):
    path.write_text(text(cells, header))
    return path


def test_the_built_in_deal_has_ucis_counts_and_never_changes():
    challenge = load_challenge(DataOptions())
    assert tuple(np.bincount(challenge.train.y)) == TRAIN_COUNTS
    assert tuple(np.bincount(challenge.test.y)) == TEST_COUNTS
    assert challenge.built_in and "not UCI's" in challenge.notes[0]
    assert challenge.train.x.dtype == np.int8
    # Studies are resumed by checksum.
    assert (challenge.train.checksum[:8], challenge.test.checksum[:8]) == ("60f466d4", "76ddad99")


@pytest.mark.parametrize("label", [0, 1, 5, 6, 7])
def test_a_deal_favours_no_card_in_any_place(label):
    hands = deal([5200 * (each == label) for each in range(10)], seed=0).x.astype(int)
    cards = (hands[:, 0::2] - 1) * 13 + hands[:, 1::2] - 1
    assert (np.diff(np.sort(cards)) > 0).all()
    counts = np.array([np.bincount(place, minlength=52) for place in cards.T])
    assert counts.min() > 55 and counts.max() < 145


@pytest.mark.parametrize(
    ("name", "rows"),
    [("spaced-header-crlf.csv", 200), ("kaggle-train.csv", 200), ("count-line-on-top.data", 200)],
)
def test_real_files_as_saved(uci_folder, name, rows):
    assert len(read_hands(uci_folder / "as-saved" / name)) == rows


@pytest.mark.parametrize(
    ("name", "message"),
    [("short-row.data", "line 8: 10 field"), ("wrong-labels.data", "line 5: .* 9 .*line 6: .* 8")],
)
def test_real_faulty_files(uci_folder, name, message):
    with pytest.raises(FewestError, match=message):
        read_hands(uci_folder / "as-saved" / name)


@pytest.mark.parametrize(
    ("cells", "header"),
    [
        (CELLS, ()),
        (CELLS.astype(float), [f"V{i}" for i in range(11)]),
        (CELLS[:, ::-1], ["hand", *COLUMNS[::-1]]),
        (np.column_stack([range(30), CELLS]), ()),
        (np.column_stack([range(30), CELLS]), ["", *range(11)]),
        (np.column_stack([CELLS, range(30)]), [*COLUMNS, "CLASS", "table"]),
    ],
)
def test_columns_are_found_by_name_or_position(tmp_path, cells, header):
    rows = read_hands(write(tmp_path / "hands.csv", cells, header))
    assert (rows.checksum, rows.source, rows.x.dtype) == (HANDS.checksum, "hands.csv", np.int8)


@pytest.mark.parametrize("line", [1, 9])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,1,1,2,1,3,1,4,2,9", "10 field"),
        ("5,1,1,2,1,3,1,4,2,9,0", "'5' .* is not a suit"),
        ("1,257,1,2,1,3,1,4,2,9,0", "'257' .* is not a rank"),
        ("1,1.5,1,2,1,3,1,4,2,9,0", "'1.5' .* is not a rank"),
        ("1,K,1,2,1,3,1,4,2,9,0", "'K' .* is not a number"),
        ("1,2,1,2,1,3,1,4,2,9,1", "the card 2♥ is repeated"),
        ("1,1,1,2,1,3,1,4,2,9,1", r".* is class 0 \(nothing\), not 1 \(one pair\)"),
    ],
)
def test_impossible_rows_are_refused_by_file_line_and_cause(tmp_path, line, row, cause):
    path = write(tmp_path / "hands.csv", [*CELLS[: line - 1], [row], *CELLS[line:]])
    with pytest.raises(FewestError, match=f"hands.csv, line {line}: {cause}"):
        read_hands(path)


def test_kaggles_test_file_keeps_its_ids_as_written(tmp_path):
    ids = [f"{i:03}" for i in range(30)]
    path = write(tmp_path / "test.csv", np.column_stack([ids, HANDS.x]), ["id", *COLUMNS])
    inputs = read_inputs(path, POKER)
    assert inputs.y is None and inputs.ids.tolist() == ids
    np.testing.assert_array_equal(inputs.x, HANDS.x)
    with pytest.raises(FewestError, match="no class column"):
        read_hands(path)


def test_the_same_rows_cannot_be_both_sets(tmp_path):
    train, test = write(tmp_path / "a.csv", CELLS), write(tmp_path / "b.csv", CELLS[::-1])
    for other in (train, test):
        with pytest.raises(FewestError, match="are the same"):
            load_challenge(DataOptions(train, other))
    challenge = load_challenge(DataOptions(train, write(test, CELLS[:9])))
    assert not challenge.built_in and len(challenge.trainable) == len(CELLS) - 9


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A zip like UCI's on a loopback server: its address and its checksum."""
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with zipfile.ZipFile(tmp_path / "poker.zip", "w") as archive:
        archive.writestr(uci.TRAIN, text(CELLS))
        archive.writestr(uci.TEST, text(CELLS[:9]))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        checksum = hashlib.sha256((tmp_path / "poker.zip").read_bytes()).hexdigest()
        yield f"http://127.0.0.1:{server.server_port}/poker.zip", checksum
        server.shutdown()


def test_ucis_zip_is_downloaded_once(served, tmp_path):
    train, test = uci.fetch_uci(*served)
    assert (train.checksum, train.source, len(test)) == (HANDS.checksum, uci.TRAIN, 9)
    (tmp_path / "poker.zip").unlink()
    assert uci.fetch_uci(*served)[0].checksum == HANDS.checksum


def test_a_failed_download_says_how_to_pass_the_files(served, tmp_path):
    url, checksum = served
    with pytest.raises(FewestError, match=r"checksum is wrong.*--train"):
        uci.fetch_uci(url, "0" * 64)
    with pytest.raises(FewestError, match=r"failed.*--train"):
        uci.fetch_uci(url + ".gone", checksum)
    assert not list((tmp_path / "cache").iterdir())
