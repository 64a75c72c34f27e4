from dataclasses import replace

import pandas as pd
import pytest

from objectives.errors import FewestError
from objectives.options import DataOptions
from studies.records import load_record
from studies.storage import open_study
from studies.storage.details import find_trial
from studies.storage.optuna_study import optuna_study
from studies.workers.inheritance import StoredNetworks, find_parent
from studies.workers.launcher import run_search
from studies.workers.process import end_kept_workers
from studies.workers.progress import Progress
from studies.workers.request import Request
from tests.support.searches import new_study, write_table


def test_the_archive_holds_passes_near_misses_and_the_curve(db, writer_for, add_trial, candidate):
    writer = writer_for(db)
    archive = StoredNetworks(writer.study)
    assert (archive.passing(5), archive.near_misses(5), archive.curve()) == ([], [], {})
    add_trial(writer, candidate(6, errors=1), candidate(5, errors=4), candidate(4, False, 30))
    add_trial(writer, candidate(7, False, 11), candidate(5, errors=2), candidate(3, False, 20))

    def facts(candidates):
        return [(each.layers, each.validation_errors, each.passed) for each in candidates]

    assert facts(archive.passing(2)) == [([5], 2, True), ([5], 4, True)]
    assert facts(archive.near_misses(5)) == [([3], 20, False), ([4], 30, False)]
    assert archive.curve() == {3: 20, 4: 30, 5: 2, 6: 1, 7: 11}
    assert archive.passing(1)[0].network.to_bytes() == candidate(5).network.to_bytes()


def test_weights_are_inherited_only_if_trained_on_allowed_rows(
    file, poker, writer_for, add_trial, candidate
):
    writer = writer_for(file, poker, "strict")
    add_trial(writer, replace(candidate(5, challenge=poker), trained_rows=100))
    add_trial(writer, candidate(4, challenge=poker))  # As format 1 stored it.
    add_trial(writer, state="pruned", reason="hopeless")
    parents = [find_parent(writer.study, name) for name in ("0", "1", "strict")]
    assert [(parent.candidate.layers, parent.inherit_weights) for parent in parents] == [
        ([5], True),
        ([4], False),
        (load_record("strict").network.layers, False),
    ]
    for name, message in (("2", "no network: hopeless"), ("9" * 30, "no trial"), ("x", "one of")):
        with pytest.raises(FewestError, match=message):
            find_parent(writer.study, name)
    with pytest.raises(FewestError, match="not a network for this study's columns"):
        find_parent(writer_for(file).study, "strict")


def test_start_and_from_reach_the_trials_of_a_frame(file, tmp_path, monkeypatch, request):
    monkeypatch.setenv("FEWEST_TRIAL", "tests.support.faulty:telling")
    request.addfinalizer(end_kept_workers)
    write_table(tmp_path / "rows.csv")
    data = DataOptions(pd.read_csv("rows.csv"), label="state", accuracy=0.9)
    for options in ({"start": "64-32-16"}, {"from_": 0}, {}):
        asked = Request(file, data=data, workers=1, trials=1, **options)
        run_search(asked, "fewest search", Progress(quiet=True), keep_workers=True)
    study = open_study(file)
    assert [
        trial.user_attrs["given"] for trial in optuna_study(study.database, "table").trials
    ] == [
        [[64, 32, 16], None, 0],
        [None, [find_trial(study, 0).layers, False], 2],
        [None, None, 4],
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "0"}, "such as 64-32-16"),
        ({"start": "8--4"}, "such as 64-32-16"),
        ({"start": [201]}, "past this study's limit"),
        ({"start": [2] * 9}, "past this study's limit"),
        ({"start": "8", "from_": 0}, "give one of them"),
        ({"from_": 7}, "no trial 7"),
    ],
)
def test_a_bad_beginning_is_refused(file, options, message):
    new_study(file)
    with pytest.raises(FewestError, match=message):
        Request(file, **options).open(print)
