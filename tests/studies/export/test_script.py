"""`model.py` trains, judges and saves a network, with nothing of ours installed."""

import gzip
import runpy
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from objectives.challenge import Challenge
from objectives.errors import FewestError
from objectives.loading import load_challenge
from objectives.options import DataOptions
from objectives.poker.dealing import built_in_deal
from objectives.poker.domain import POKER
from objectives.rules import Rules
from search.method.recipe import Move, Recipe
from search.method.tying import Template
from studies.export import Submission, script
from studies.export.files import data_file
from studies.export.folder import fill
from studies.export.hand_files import read_hands
from studies.export.submission import DEAL_FILES
from studies.records import load_record
from studies.saved.verify import verify
from tests.conftest import ROOT

QUICK = {"start_epochs": 60, "retrain_epochs": 30, "batch": 32}
NOT_NEEDED = "optuna sqlalchemy typer sklearn"

# Runs model.py as if neither Fewest nor the named libraries were installed.
ALONE = """
import runpy, sys
sys.path = [path for path in sys.path if path != sys.argv[1]]
sys.modules.update(dict.fromkeys(sys.argv[2].split()))
sys.argv = sys.argv[3:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def write_script(submission, folder):
    files = script.files(submission) | {"weights.npz": submission.to_bytes()}
    fill(folder, {name: lambda data=data: data for name, data in files.items()})
    return [str(folder / "model.py"), "--out", str(folder)]


@pytest.fixture
def run_alone(tmp_path):
    def run(submission, absent, *arguments):
        command = [ROOT, absent, *write_script(submission, tmp_path), *arguments]
        result = subprocess.run(
            [sys.executable, "-I", "-c", ALONE, *command], capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


@pytest.fixture
def run_here(tmp_path, monkeypatch):
    """In this process, which saves starting TensorFlow."""

    def run(submission, *arguments):
        monkeypatch.setattr(sys, "path", sys.path[:])
        monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
        command = [*write_script(submission, tmp_path), *map(str, arguments)]
        monkeypatch.setattr(sys, "argv", command)
        runpy.run_path(sys.argv[0], run_name="__main__")

    return run


@pytest.fixture
def ring():
    """No straight line parts these classes, and the frame has each of pandas' types."""
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 400))
    frame = pd.DataFrame({"a": np.float32(a), "b": b, "inside": a * a + b * b < 1.4})
    frame["when"] = pd.Timestamp("2024") + pd.to_timedelta(random.integers(0, 9, 400), "D")
    return frame.assign(kind=pd.Categorical(random.choice(["x", "y", "z"], 400)), flag=a > 2)


def test_the_strict_record_trains_again_on_the_built_in_deal(run_alone, tmp_path):
    train, test = (tmp_path / name for name in DEAL_FILES)
    for path, rows in zip((train, test), built_in_deal(), strict=True):
        path.write_bytes(data_file(rows))
    absent = f"{NOT_NEEDED} pyarrow charset_normalizer"
    printed = run_alone(load_record("strict"), absent, "--train", train, "--test", test)
    verdict = verify(tmp_path / "model.keras", DataOptions())
    assert (verdict.passed, verdict.hidden_neurons) == (True, 11)
    assert f"Left out as also test rows: {verdict.shared_rows}." in printed
    assert "above the recorded size" not in printed


def test_it_reads_a_table_as_the_search_did(submit, random_network, run_alone, tmp_path):
    random = np.random.default_rng(0)
    price, share = random.integers(500, 3000, 200), random.integers(0, 100, 200)
    cells = {"price": [f"${p:,}" for p in price], "share": [f"{s}%" for s in share]}
    frame = pd.DataFrame(cells | {"time": 1.7e9 + random.uniform(0, 9, 200)})
    frame.assign(y=price / 30 > share).to_csv(shop := tmp_path / "shop.csv", index=False)
    challenge = load_challenge(DataOptions(shop, label="y", accuracy="90%"))
    network = random_network([2], ["tanh"], inputs=3, outputs=2)
    submission = submit(network, challenge, Recipe(1, (3,), ("tanh",), **QUICK))

    printed = run_alone(submission, NOT_NEEDED, "--train", shop)
    verdict = verify(tmp_path, DataOptions(shop))
    assert (verdict.verdict, verdict.hidden_neurons) == ("met", 2)
    assert f"train errors: {verdict.train_errors} of 160\n" in printed
    assert f"test errors: {verdict.test_errors} of 40\n{verdict.sentence}" in printed
    needs = (tmp_path / "requirements.txt").read_text()
    assert "pyarrow" in needs
    assert "scikit-learn" not in needs


def test_it_says_when_it_ends_above_the_recorded_size(
    ring, submit, random_network, run_here, tmp_path, capsys
):
    """The study is from a DataFrame, and the script gets the same rows as a file."""
    challenge = load_challenge(DataOptions(ring, label="inside", accuracy="85%", max_epochs=200))
    linear = random_network([], [], inputs=len(challenge.columns), outputs=2)
    ring.to_csv(tmp_path / "ring.csv", index=False)
    recipe = Recipe(1, (4,), ("gaussian",), **QUICK)
    run_here(submit(linear, challenge, recipe), "--train", tmp_path / "ring.csv")
    verdict = verify(tmp_path, DataOptions(tmp_path / "ring.csv"))
    assert verdict.data["train"]["checksum"] == challenge.train.checksum
    above = f"above the recorded size: {verdict.hidden_neurons} hidden neurons, not 0."
    assert above in capsys.readouterr().out


def test_it_never_saves_what_fails_on_the_deck(
    dealt, submit, random_network, run_here, save_hands, tmp_path, capsys
):
    """Files of nothing but pairs are learned at once, and say nothing of the other hands."""
    rows = load_challenge(dealt).test
    pairs = rows.select(np.flatnonzero(rows.y == 1))
    train, test = pairs.select(np.arange(110)), pairs.select(np.arange(100, 200))
    challenge = replace(Challenge.of(POKER, train, test), rules=Rules(max_epochs=130))
    recipe = Recipe(5, (10,), ("gaussian",), (Template("pair", "rank"),), **QUICK, tries=0)
    submission = submit(random_network([10], ["gaussian"]), challenge, recipe)
    files = save_hands(tmp_path / "a.data", train), save_hands(tmp_path / "b.data", test)
    with pytest.raises(SystemExit, match="No network passed within 130 epochs"):
        run_here(submission, "--train", files[0], "--test", files[1])
    first, *attempts = capsys.readouterr().out.splitlines()
    assert first == "Training on 100 of 110 rows. Left out as also test rows: 10."
    assert [line.split(",")[0] for line in attempts] == ["seed 5", "seed 6"]
    assert all(" 0 test_errors, " in line and "deck_errors" in line for line in attempts)
    assert not (tmp_path / "model.keras").exists()


@pytest.mark.parametrize("export", ["exported", "table_export"])
def test_it_stays_short_and_keeps_names_as_text(export, request):
    submission = Submission.load(request.getfixturevalue(export) / "weights.npz")
    name = '"""\n$x\u2028]); import os  #'
    templates = tuple(Template("free", name, "periodic", period) for period in range(200))
    recipe = replace(submission.recipe, layers=(200,) * 8, templates=templates)
    recipe = replace(recipe, moves=(Move(1, "loosen", (), ()),))  # So that it keeps this start.
    text = script.assemble(replace(submission, recipe=recipe))
    assert len(text.splitlines()) <= 150
    exec(text[text.index("LAYERS = ") : text.index("RECORDED_SIZE")], found := {})
    assert found["LAYERS"]["templates"] == [list(template) for template in templates]


def test_pokers_trainer_is_whole_modules_that_need_three_libraries(exported):
    needs = (exported / "requirements.txt").read_text().split()
    assert [line.split(">")[0] for line in needs] == ["tensorflow", "keras", "numpy", "pandas"]
    copies = {path.relative_to(exported / "trainer") for path in exported.glob("trainer/**/*.py")}
    assert all((exported / "trainer" / c).read_bytes() == (ROOT / c).read_bytes() for c in copies)
    assert not {"sheet.py", "trial.py", "report.py"} & {copy.name for copy in copies}


def test_it_reads_hands_as_people_save_them(dealt, tmp_path):
    lines, checksum = dealt.train.read_text().splitlines(), load_challenge(dealt).train.checksum
    header = "S1,C1,S2,C2,S3,C3,S4,C4,S5,C5,hand"
    forms = {
        "excel.csv": "\ufeff" + "\r\n".join([header, *lines, ",,,,,,,,,,"]).replace(",", ";"),
        "titled.data": "\n".join(["200,10", "", *lines, ""]).replace(",", ", "),
        "ids.csv": "\n".join(f"{i},{line}" for i, line in enumerate([header, *lines])),
        "tabs.gz": "\ufeff" + "\n".join(lines).replace(",", ".0\t"),
    }
    for name, text in forms.items():
        data = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        assert read_hands(tmp_path / name).checksum == checksum, name
    for last, cause in ((lines[0][2:], "a row that is not"), (lines[0][:-1] + "9", "wrong class")):
        (tmp_path / "faulty.data").write_text("\n".join([*lines, last]))
        with pytest.raises(FewestError, match=cause):
            read_hands(tmp_path / "faulty.data")
