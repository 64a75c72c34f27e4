import inspect
import re
import shlex

import numpy as np
import pandas as pd
import pytest
import typer

from objectives.errors import FewestError
from studies import api
from studies.cli.main import app
from studies.keywords import as_command
from studies.storage import open_study
from studies.storage.details import load_trial

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", api.__all__)
def test_every_option_of_a_command_is_a_documented_keyword(name):
    function = getattr(api, name)
    keywords = set(inspect.signature(function).parameters)
    flags = {each.opts[0].lstrip("-").replace("-", "_") for each in COMMANDS[name].params}
    assert flags - {"json", "csv"} == {word.removesuffix("_") for word in keywords} - {"quiet"}
    documented = ", ".join(re.findall(r"^ *([\w, ]+) : ", function.__doc__, re.MULTILINE))
    assert set(documented.split(", ")) == keywords


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"minutes": "1"}, "minutes must be a number, not '1'"),
        ({"folds": 2.5}, "folds must be a whole number, not 2.5"),
        ({"trials": True}, "trials must be a whole number, not True"),
        ({"integer": "no"}, "integer must be True or False"),
        ({"train": [[1, 2]]}, "train must be a string or a path or a DataFrame or an array"),
        ({"start": [8, "4"]}, r"start must be a string or a list \(each a whole number\)"),
        ({"cost": "bytes"}, "cost takes neurons, weights, inputs, not 'bytes'"),
    ],
)
def test_a_wrong_value_is_named(cheap, tmp_path, keywords, message):
    with pytest.raises(FewestError, match=message):
        api.search(**keywords)
    assert list(tmp_path.iterdir()) == []


def test_the_recorded_command_is_one_that_the_command_line_takes():
    keywords = {"db": "postgresql://me:secret@host/db", "shortcuts": False, "from_": 3, "seed": 0}
    keywords |= {"ignore": ["a b", 2], "start": [8, 4], "interchangeable": ["a", "b"], "uci": False}
    words = shlex.split(as_command(keywords))
    parsed = COMMANDS["search"].make_context("search", words[2:]).params
    assert {name: parsed[name] for name in keywords} == keywords | {
        "db": "postgresql://me@host/db",
        "ignore": ["a b", "2"],
        "from_": "3",
        "start": "8-4",
        "interchangeable": "a,b",
    }


def test_a_frame_is_searched_with_numpys_own_values(cheap, tmp_path, capsys):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 4)), columns=list("abcd"))
    rows["state"] = rows.a > 0
    board = api.search(
        train=rows,
        label="state",
        accuracy=np.float32(0.5),
        ignore=rows.columns[2:4],
        trials=np.int8(1),
    )
    study = open_study()
    assert study.spec.columns == ("a", "b") and study.spec.rules.floor_text == "50%"
    assert board.verdict[0].capitalize() in capsys.readouterr().out.splitlines()[-1]
    assert "--train train.csv --label state" in load_trial(study, 0).command
    points = api.frontier(plot=tmp_path / "curve.svg")
    assert board.hidden_neurons[0] in list(points.hidden_neurons)
    assert "<svg" in (tmp_path / "curve.svg").read_text()
