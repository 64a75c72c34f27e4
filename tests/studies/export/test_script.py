"""`model.py` repeats a search's training, with nothing of ours to import."""

import ast
import gzip
import sys
from dataclasses import replace
from fractions import Fraction
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

from objectives.loading import DataOptions, load_challenge, read_inputs
from objectives.rules import Rules
from search.recipe import Recipe
from search.runtime import tf
from search.shrinking import Step
from search.trial import follow
from studies.export.script import assemble
from studies.export.standalone import read_hands, read_table

QUICK = {"start_epochs": 40, "retrain_epochs": 20, "batch": 32}
TIED = Recipe(
    5, (12,), ("gaussian",), (("pair", "rank"), ("free", "suit"), ("free", "all")), **QUICK
)


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run_script(source, *arguments):
        monkeypatch.setattr(sys, "argv", ["model.py", "--out", *map(str, [tmp_path, *arguments])])
        monkeypatch.setattr("os.environ", {})
        monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))
        exec(compile(source, "model.py", "exec"), vars(sys.modules["__main__"]))
        return tf.keras.models.load_model(tmp_path / "model.keras").get_weights()

    return run_script


@pytest.fixture(scope="module")
def lenient(dealt):
    return replace(load_challenge(dealt), rules=Rules(Fraction(3, 10), max_epochs=200))


def second_network(recipe, challenge, submit):
    steps = (event for event in follow(recipe, challenge) if isinstance(event, Step))
    first, step = next(steps), next(steps)
    assert step.network.hidden_neurons < first.network.hidden_neurons
    return submit(step.network, challenge, step.recipe, step.epochs)


def assert_same_weights(found, network):
    for ours, theirs in zip(
        [*network.weights, *network.biases], found[::2] + found[1::2], strict=True
    ):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("track", ["strict", "augmented"])
def test_it_finds_the_recorded_weights_again(track, lenient, dealt, submit, run, capsys):
    submission = second_network(replace(TIED, track=track), lenient, submit)
    source = assemble(submission)
    assert_same_weights(
        run(source, "--train", dealt.train, "--test", dealt.test), submission.network
    )
    printed = capsys.readouterr().out
    assert (
        f"epochs: {submission.epochs}\ntrain errors: {submission.train_errors} of 200\n" in printed
    )
    assert ("class Augmenter" in source) == (track == "augmented")


def test_it_repeats_a_table_with_its_encoding_and_hold_out(table, submit, run, tmp_path):
    submission = second_network(Recipe(1, (3,), ("tanh",), **QUICK), load_challenge(table), submit)
    assert_same_weights(run(assemble(submission), "--train", table.train), submission.network)


@pytest.mark.parametrize("kind", ["poker", "table"])
def test_it_imports_only_three_libraries_and_lacks_no_name(kind, lenient, table, perfect, submit):
    submission = submit(perfect, lenient, replace(TIED, track="augmented", loosenings=1))
    if kind == "table":
        submission = replace(submission, challenge=load_challenge(table).describe())
    nodes = list(ast.walk(ast.parse(assemble(submission))))
    modules = {n.module for n in nodes if isinstance(n, ast.ImportFrom)}
    modules |= {alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names}
    packages = {name.split(".")[0] for name in modules} - sys.stdlib_module_names
    assert packages == {"tensorflow", "numpy", "pandas"}
    names = [n for n in nodes if isinstance(n, ast.Name)]
    bound = {n.id for n in names if isinstance(n.ctx, ast.Store)} | {"__name__", *__builtins__}
    bound |= {getattr(n, part, None) for n in nodes for part in ("name", "asname", "arg")}
    assert {n.id for n in names} <= bound


def test_it_tries_further_seeds_and_then_fails(
    lenient, dealt, perfect, submit, run, capsys, tmp_path
):
    impossible = replace(lenient, rules=Rules(max_epochs=130))
    source = assemble(submit(perfect, impossible, TIED))
    with pytest.raises(SystemExit, match="No network passed within 130 epochs"):
        run(source, "--train", dealt.train, "--test", dealt.test)
    seeds = [line.split(",")[0] for line in capsys.readouterr().out.splitlines()[1:]]
    assert seeds == ["seed 5", "seed 6", "seed 7"]
    assert not (tmp_path / "model.keras").exists()


def test_it_reads_hands_as_people_save_them(lenient, dealt, tmp_path):
    lines = dealt.train.read_text().splitlines()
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
        assert read_hands(tmp_path / name, {}).checksum == lenient.train.checksum, name
    (tmp_path / "short.data").write_text("\n".join([*lines, lines[0][2:]]))
    with pytest.raises(ValueError, match="has a row that is not"):
        read_hands(tmp_path / "short.data", {})


@pytest.mark.parametrize("columns", [slice(None), [2, 4]])
def test_it_reads_a_table_as_the_product_does(columns, table, tmp_path):
    frame = pd.read_csv(table.train).iloc[:, columns]
    frame.to_csv(tmp_path / "plain.csv", index=False)
    facts = load_challenge(
        DataOptions(tmp_path / "plain.csv", label="state", accuracy=0.9)
    ).describe()
    frame = frame.rename(columns=str.upper).iloc[:, ::-1]
    text = frame.to_csv(sep=";", decimal=",", na_rep="n/a", index=False)
    (tmp_path / "german.csv").write_text(f"Readings\n\n{text}", "utf-8-sig")
    expected, found = (
        read_inputs(tmp_path / "plain.csv", facts),
        read_table(tmp_path / "german.csv", facts),
    )
    np.testing.assert_array_equal(found.x, expected.x)
    np.testing.assert_array_equal(found.y, expected.y)
