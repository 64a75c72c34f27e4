import csv
import io
import json
import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from objectives.errors import FewestError
from objectives.scoring import count_errors
from search.method.progress import Progress
from studies.results import leaderboard
from studies.results.boards import print_board
from studies.results.leader import confirm
from studies.results.status import status
from studies.storage import open_study, ranking
from studies.storage.details import judged_on_test, load_network, load_trial
from studies.storage.leader import claim_contender
from studies.storage.optuna_study import optuna_study
from studies.storage.ranking import EVERYTHING, Filter, board
from studies.storage.references import load_references, save_reference
from studies.storage.writer import TrialLog, derive_seed

NOTHING, ONE_PAIR = 0, 1
NOT_NOTHING = 120 * (2_598_960 - 1_302_540)


def trials_of(entries):
    return [entry.trial for entry in entries]


def test_the_board_ranks_filters_sorts_and_pages(db, writer_for, add_trial, candidate):
    writer = writer_for(db)
    add_trial(writer, candidate(9), candidate(7, errors=3), candidate(6, False, 30))
    add_trial(writer, candidate(7, errors=1))
    add_trial(writer, candidate(3, False, 40), candidate(5, False, 12), state="pruned")
    add_trial(writer, state="failed", reason="broke")
    add_trial(writer, candidate(8))
    add_trial(writer, candidate(7, errors=1))
    add_trial(writer, replace(candidate(1), diverged=True))
    study = open_study(db)

    assert [(e.rank, e.trial, e.layers) for e in board(study)] == [
        (1, 1, [7]), (2, 5, [7]), (3, 0, [7]), (4, 4, [8]),
    ]  # fmt: skip
    rest = board(study, EVERYTHING, offset=4)
    assert [(e.trial, e.state, e.rank, e.errors_away, e.diverged) for e in rest] == [
        (2, "pruned", None, 2, False),
        (6, "pruned", None, None, True),
        (3, "failed", None, None, False),
    ]
    assert trials_of(board(study, sort="trial", descending=True, top=2, offset=1)) == [4, 1]
    assert [e.rank for e in board(study, Filter(min_neurons=8, activation="relu", depth=1))] == [4]
    assert trials_of(board(study, Filter(state="failed"))) == [3]
    assert board(study, Filter(activation="%")) == []
    assert (ranking.count(study), ranking.count(study, EVERYTHING)) == (4, 7)
    assert [e.hidden_neurons for e in ranking.improvements(study)] == [9, 7]
    assert status(study)["trials"] == {"running": 0, "passed": 4, "pruned": 2, "failed": 1}
    for field in ranking.SORTS:
        assert len(board(study, EVERYTHING, sort=field)) == 7
    optuna = optuna_study(study.database, "table")
    assert (optuna.best_trial.number, int(optuna.best_value)) == (1, 7)


def test_with_no_pass_the_closest_is_named(file, writer_for, add_trial, candidate, capsys):
    writer = writer_for(file)
    add_trial(writer, candidate(4, False, 25), candidate(5, False, 13))
    print_board(writer.study)
    assert "The best reaches 87.00% with 5 hidden neurons" in capsys.readouterr().out
    with pytest.raises(FewestError, match="no passing network"):
        confirm(writer.study)


def test_only_an_audited_network_leads(db, poker, writer_for, add_trial, candidate):
    def constant(width, answer):
        return candidate(width, challenge=poker, always=answer)

    writer = writer_for(db, poker)
    study = open_study(db)
    add_trial(writer, constant(6, NOTHING), constant(5, ONE_PAIR))
    assert ranking.leader(study) is None

    # The smaller fails its audit, so the trial falls back on the larger.
    saved = confirm(study)
    assert (saved.entry.hidden_neurons, saved.entry.deck_errors) == (6, NOT_NOTHING)
    assert load_network(study, ranking.leader(study)).deck_confusion == saved.deck_confusion
    assert [e.passed for e in load_trial(study, 0).path] == [True, False]

    add_trial(writer, constant(2, ONE_PAIR))
    assert [(e.trial, e.leader) for e in board(study)] == [(0, True), (1, False)]
    with pytest.raises(FewestError, match="audit failed"):
        confirm(study, 1, remember=False)
    assert trials_of(board(study)) == [0, 1]
    assert confirm(study).entry.trial == 0
    loser = load_trial(study, 1).entry
    assert (loser.state, loser.passed, loser.first_pass_after_s) == ("pruned", False, None)
    assert "failed its audit" in loser.reason
    known = optuna_study(study.database, "table").trials
    assert [(t.state.name, t.value) for t in known] == [("COMPLETE", 6), ("PRUNED", None)]
    assert judged_on_test(study) == 3


def test_a_contender_is_audited_once_and_not_while_it_shrinks(file, writer_for, candidate):
    first, second = writer_for(file), writer_for(file)
    study, log = first.study, first.start_trial()
    second.beat()
    first.save(log, candidate(5))
    assert claim_contender(study, second.worker_id, None) is None
    first.finish(log)
    assert claim_contender(study, second.worker_id, None).hidden_neurons == 5
    assert claim_contender(study, first.worker_id, None) is None


def test_held_out_rows_score_a_leader_and_never_choose(
    file, writer_for, add_trial, candidate, capsys
):
    writer = writer_for(file)
    study = writer.study
    add_trial(writer, candidate(4, errors=5, always=0))
    add_trial(writer, candidate(5))
    saved = confirm(study)
    errors = count_errors(saved.network, study.challenge().test)
    assert errors > 10
    assert confirm(study, 1).entry.test_errors is None
    first, second = leaderboard.as_json(study, board(study))
    assert (first["trial"], first["passed"], first["test_errors"]) == (0, True, errors)
    assert (first["validation_accuracy"], first["test_meets_floor"]) == (0.95, False)
    assert first["validation_interval"] == pytest.approx([0.8882, 0.9785], abs=1e-4)
    assert second["test_accuracy"] is None
    print_board(study)
    assert "clearly under the 90% floor" in capsys.readouterr().out


def test_users_text_stays_text(file, poker, writer_for, add_trial, candidate, capsys):
    writer = writer_for(file, poker, "=1+1 [bold]")
    add_trial(writer, candidate(4, challenge=poker), reason="@SUM(1)\x1b[2J")
    study = writer.study
    (row,) = csv.DictReader(io.StringIO(leaderboard.as_csv(study, board(study))))
    assert (row["study"], row["reason"][:5], row["notes"]) == ("'=1+1 [bold]", "'@SUM", "Dealt.")
    print_board(study, everything=True)
    shown = capsys.readouterr().out
    assert "=1+1 [bold]" in shown and "@SUM(1) [2J" in shown and "Dealt." in shown


def test_references_follow_the_data_and_are_never_ranked(db, poker, writer_for):
    study = writer_for(db).study
    for accuracy in (0.5, 0.6):
        save_reference(study.database, study.spec, "tree", {"accuracy": accuracy})
    assert load_references(study.database, study.spec) == {"tree": {"accuracy": 0.6}}
    assert load_references(study.database, poker) == {}
    assert board(study, EVERYTHING) == []


@given(st.lists(st.integers(1, 900), min_size=1, max_size=8), st.floats())
def test_a_thinned_curve_keeps_each_removal_and_its_end(stays, loss):
    log, starts, epoch = TrialLog(0, 0, 0), [], 0
    for removed, length in enumerate(stays):
        starts.append(epoch)
        for _ in range(length):
            log.observe(Progress(epoch, (20 - removed,), loss))
            epoch += 1
    epochs = [point[0] for point in log.curve]
    assert {*starts, epoch - 1} <= set(epochs) and epochs == sorted(set(epochs))
    assert min(epoch, 100) <= len(epochs) <= 220
    assert json.loads(json.dumps(log.curve, allow_nan=False))[0][2] == (
        loss if math.isfinite(loss) else None
    )


@given(st.integers(0, 2**63 - 1), st.sets(st.integers(0, 10**9), min_size=2))
def test_no_two_trials_share_a_seed(seed, numbers):
    seeds = {derive_seed(seed, number, "trial") for number in numbers}
    assert len(seeds) == len(numbers) and max(seeds) < 2**31
