import subprocess
import sys
from collections import Counter
from statistics import mean

import optuna
import pytest
from hypothesis import given
from hypothesis import strategies as st

from examples import roulette
from objectives.errors import FewestError
from search.samplers import SAMPLERS, make_sampler
from search.samplers.control import Control, Step


def test_only_the_first_visit_counts():
    control = Control(seed=0, halving=1)
    control.learn([Step("s", "a", 1), Step("s", "b", 10), Step("s", "a", 100)])
    control.learn([Step("s", "a", 1)])
    assert control.values == {("s", "a"): (111 + 1) / 2, ("s", "b"): 110}


@given(st.lists(st.integers(-100, 100), min_size=1))
def test_a_value_is_the_mean_return_and_epsilon_decays(rewards):
    control = Control(seed=0, halving=5)
    for reward in rewards:
        before = control.epsilon
        control.learn([Step("s", "a"), Step("t", "a", reward)])
        assert 0 < control.epsilon < before <= 1
    assert control.values["s", "a"] == pytest.approx(mean(rewards))


def test_ties_are_broken_at_random():
    control = Control(seed=0, halving=1)
    for action, reward in {"a": -1, "b": -1, "c": -2}.items():
        control.learn([Step("s", action, reward)])
    assert {control.greedy("s", "abcd") for _ in range(50)} == {"a", "b"}


def test_every_roulette_bet_loses_a_37th():
    assert {sum(roulette.payout(bet, spin) for spin in range(37)) for bet in roulette.BETS} == {-1}


@pytest.mark.parametrize("seed", range(3))
def test_it_learns_to_leave_the_roulette_table(seed):
    player = roulette.free_player(seed)
    assert len(player.values) == 38
    assert player.greedy("table", range(38)) == roulette.LEAVE


def test_forced_to_play_it_loses_a_37th_a_spin():
    assert roulette.forced_winnings(seed=0) == pytest.approx(-1 / 37, abs=0.008)


def build(trial):
    """Two Gaussian layers are best, one layer never passes, and narrow is better."""
    widths = [trial.suggest_int("width1", 2, 200, log=True)]
    while (
        len(widths) < 4
        and trial.suggest_categorical(f"after{len(widths)}", ["stop", "add"]) == "add"
    ):
        widths.append(trial.suggest_int(f"width{len(widths) + 1}", 2, 20))
    trial.suggest_float("rate", 1e-3, 1e-1, log=True)
    if trial.suggest_categorical("activation", ["relu", "gaussian"]) == "relu" or len(widths) == 1:
        trial.report(500, step=0)
        raise optuna.TrialPruned
    return sum(widths)


def run(study, name, trials):
    for _ in range(trials):
        study.sampler = make_sampler(name, seed=2**40 + 7919 * len(study.get_trials(False)))
        study.optimize(build, n_trials=1)
    return study.trials


def test_montecarlo_learns_where_to_stop_and_avoids_pruned_choices():
    late = run(optuna.create_study(), "montecarlo", 120)[-30:]
    choices = Counter(
        (t.params["activation"], t.params["after1"], t.params.get("after2")) for t in late
    )
    assert choices["gaussian", "add", "stop"] >= 22  # One in eight, by chance.


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_resumed_study_goes_on_as_if_never_stopped(name, tmp_path):
    url = f"sqlite:///{tmp_path}/study.db"
    run(optuna.create_study(storage=url, study_name="s"), name, 7)
    resumed = run(optuna.load_study(storage=url, study_name="s"), name, 3)
    assert [t.params for t in resumed] == [t.params for t in run(optuna.create_study(), name, 10)]


def test_a_pruned_trial_is_worse_than_any_pass_and_a_stopped_one_is_ignored():
    study = optuna.create_study()
    choices = optuna.distributions.CategoricalDistribution(["large", "near", "nan", "stopped"])
    pruned = {"state": optuna.trial.TrialState.PRUNED}
    for choice, outcome in {
        "large": {"value": 900.9},
        "near": pruned | {"intermediate_values": {0: 3}},
        "nan": pruned | {"intermediate_values": {0: float("nan")}},
        "stopped": pruned,
    }.items():
        study.add_trial(
            optuna.create_trial(params={"p": choice}, distributions={"p": choices}, **outcome)
        )
    study.sampler = make_sampler("montecarlo", 0)
    study.ask()
    values = study.sampler.control.values
    assert values["p", 0] > values["p", 1] > values["p", 2]
    assert ("p", 3) not in values


def test_an_unknown_sampler_is_named():
    with pytest.raises(FewestError, match=r"'grid'.*tpe, random, montecarlo"):
        make_sampler("grid", 0)


def test_the_names_and_the_control_need_no_optuna():
    code = "import sys, search.samplers.control; sys.exit('optuna' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
