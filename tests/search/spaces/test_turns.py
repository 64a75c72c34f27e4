from dataclasses import dataclass, replace

import optuna
import pytest

from objectives.challenge import Rows
from objectives.errors import FewestError
from objectives.poker.audit import audit
from objectives.rules import Rules
from search.events import Candidate
from search.judging import test_rows
from search.method.progress import Progress
from search.method.recipe import Recipe
from search.method.retraining import retrain, retraining_recipe
from search.method.runtime import tensorflow
from search.method.wiring import shortcut_of, templates_of
from search.problem import Archive, Parent, Problem
from search.spaces.standing import Standing
from search.spaces.turns import OPENING, TURNS, choose
from search.trial import run_trial


@dataclass
class Stored(Archive):
    leader: Candidate

    def passing(self, top):
        return [self.leader]


def first_trial(problem, seed):
    events = []
    try:
        events.extend(run_trial(optuna.create_study().ask(), problem, seed))
    except optuna.TrialPruned as reason:
        events.append(str(reason))
    return [event for event in events if isinstance(event, Candidate | str)]


def choices(problem, count, standing=None):
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    return [choose(study.ask(), problem, seed, standing or Standing()) for seed in range(count)]


@pytest.fixture(scope="module")
def found(challenge):
    """Most seeds end at eleven. Which do may differ between processors."""
    ends = (first_trial(Problem(challenge, shortcuts=True), seed)[-1] for seed in range(3, 9))
    return next(end for end in ends if isinstance(end, Candidate) and end.layers == [11])


def test_a_first_trial_finds_its_own_wiring_of_eleven_neurons(challenge, found):
    wiring = {each[:3] for each in templates_of(found.network, challenge.symmetry)}
    assert wiring == {("pair", "rank", "periodic"), ("free", "suit", "gaussian")}
    assert shortcut_of(found.network, challenge.symmetry) == "rank"
    assert (found.passed, found.recipe.templates) == (True, ())
    assert {"grow", "period"} <= {move.kind for move in found.recipe.moves}


def test_the_test_rows_only_judge(challenge, found):
    mislabelled = Rows(challenge.test.x, challenge.test.y[::-1])
    problem = Problem(replace(challenge, test=mislabelled), shortcuts=True)
    *_, last, reason = first_trial(problem, found.recipe.seed)
    assert last.network.to_bytes() == found.network.to_bytes()
    assert reason.startswith("never reached 99.99%")


def test_a_wiring_trains_again_from_random_weights(challenge, found):
    recipe = retraining_recipe(found.recipe, found.network, challenge.symmetry)
    assert (recipe.layers, Recipe.from_json(recipe.to_json())) == ((11,), recipe)
    seen = []

    def passes(step):
        seen.append(step)
        is_further = step.recipe.seed > recipe.seed  # So that a second seed is needed.
        return is_further and audit(step.network, tensorflow).errors <= 31_187

    step = retrain(recipe, challenge, 11, passes)
    assert step.network.layers == [11]
    assert step.epochs > seen[0].epochs + recipe.start_epochs
    assert retrain(recipe, replace(challenge, rules=Rules(max_epochs=5)), 11, passes) is None


def test_a_continued_network_counts_its_whole_ancestry(challenge, found):
    problem = Problem(challenge, shortcuts=True, parent=Parent(found, inherit_weights=True))
    ((recipe, parent),) = choices(problem, 1)
    events = test_rows.judge(recipe, challenge, Standing(11), parent)
    child = next(event for event in events if isinstance(event, Candidate))
    assert child.epochs == pytest.approx(found.epochs + recipe.further_epochs, abs=1)
    assert child.recipe.moves[:-1] == found.recipe.moves
    assert child.layers == [11]


def test_a_parent_that_saw_other_rows_lends_only_its_wiring(challenge, found):
    ((recipe, parent),) = choices(Problem(challenge, parent=Parent(found, False)), 1)
    assert parent is None
    assert (recipe.layers, recipe.shortcut) == ((11,), "")
    with pytest.raises(FewestError, match="has gaussian neurons"):
        choices(Problem(challenge, activations=("relu",), parent=Parent(found, True)), 1)


def test_trials_build_on_the_leader_while_it_has_epochs_left(challenge, found):
    def continued(leader, on=challenge):
        chosen = choices(Problem(on, archive=Stored(leader)), OPENING + len(TURNS))
        return sum(parent is not None for _, parent in chosen)

    assert continued(found) == 2
    assert continued(replace(found, epochs=9990)) == 0
    assert continued(replace(found, trained_rows=None)) == 0
    assert continued(found, on=replace(challenge, folds=5)) == 0


def test_the_space_covers_the_rules_and_stays_within_them(challenge):
    problem = Problem(challenge)
    recipes = [recipe for recipe, _ in choices(problem, OPENING + 24 * len(TURNS))]
    explored = recipes[OPENING + TURNS.index("explore") :: len(TURNS)]
    assert {len(recipe.layers) for recipe in explored[:8]} == set(range(1, 9))
    assert 180 < max(max(recipe.layers) for recipe in recipes) <= 200
    assert {name for recipe in recipes for name in recipe.activations} == set(problem.activations)
    assert not any(recipe.shortcut for recipe in recipes)
    assert all(Recipe.from_json(recipe.to_json()) == recipe for recipe in recipes)


@pytest.mark.parametrize("track", ["strict", "augmented"])
@pytest.mark.parametrize(("depth", "width"), [(1, 1), (2, 12), (6, 30)])
def test_narrow_rules_and_activations_are_kept(challenge, track, depth, width):
    narrow = replace(challenge, rules=Rules(max_depth=depth, max_width=width))
    recipes = [recipe for recipe, _ in choices(Problem(narrow, track, ("relu", "tanh")), 40)]
    assert max(len(recipe.layers) for recipe in recipes) == depth
    assert max(max(recipe.layers) for recipe in recipes) <= width
    assert {name for r in recipes for name in r.activations + r.palette} == {"relu", "tanh"}


def test_a_given_start_is_what_every_trial_trains(challenge):
    chosen = choices(Problem(challenge, start=(64, 32, 16)), 12)
    assert {(recipe.layers, parent) for recipe, parent in chosen} == {((64, 32, 16), None)}


@pytest.mark.parametrize(
    ("best", "start_epochs", "reason"), [(None, 60, "hopeless"), (1, 5000, "too large")]
)
def test_a_start_that_stalls_ends_early(challenge, best, start_epochs, reason, monkeypatch):
    monkeypatch.setattr(test_rows, "allowance", lambda _: 1e9)
    recipe = Recipe(0, (8,), ("tanh",), start_epochs=start_epochs)
    events, epochs = test_rows.judge(recipe, challenge, Standing(best)), []
    with pytest.raises(StopIteration) as end:
        while isinstance(event := next(events), Progress):
            epochs.append(event.epoch)
    assert end.value.value.reason.startswith(reason)
    assert epochs[-1] < 60
