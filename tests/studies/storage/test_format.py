"""Every release must open format1.db.gz: a real search on dealt rows. Never regenerate it."""

import gzip
from pathlib import Path

import pytest

from objectives.scoring import count_errors
from studies import api
from studies.results.status import status
from studies.storage import open_study, ranking
from studies.storage.details import load_network, load_trial
from studies.storage.runs import start_run
from studies.storage.writer import TrialWriter


@pytest.fixture
def old(file):
    file.write_bytes(gzip.decompress(Path(__file__).with_name("format1.db.gz").read_bytes()))
    return file


def test_format_1_reads(old):
    study = open_study(old)
    best = ranking.leader(study)
    assert (best.layers, best.epochs, best.test_errors, best.deck_errors) == ([22], 500, 1, 19_062)
    saved, challenge = load_network(study, best), study.challenge()
    assert [count_errors(saved.network, rows) for rows in (challenge.train, challenge.test)] == [
        0,
        1,
    ]
    assert saved.recipe.seed == best.seed
    assert load_trial(study, 0).command.startswith("fewest search --train train.data")
    assert status(study)["trials"]["passed"] == 1


def test_format_1_takes_more_trials(old, add_trial, candidate):
    study = open_study(old, write=True)
    with study.database:
        writer = TrialWriter(study, start_run(study, "fewest search"))
        add_trial(writer, candidate(30, challenge=study.challenge()))
    assert list(api.leaderboard(old).hidden_neurons) == [22, 30]


def test_format_1_exports(old, tmp_path):
    assert api.export(tmp_path / "out", old).network.layers == [22]
    assert (tmp_path / "out" / "model.keras").exists()
