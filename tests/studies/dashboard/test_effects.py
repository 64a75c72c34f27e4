import numpy as np
import pytest

from studies.dashboard.effects import effects


def sampled(trials, random):
    """Twelve settings of each kind, one that only some trials have, and one that never varies."""
    return [
        {f"number{i}": random.random() for i in range(6)}
        | {f"choice{i}": str(random.choice(["a", "b", "c"])) for i in range(6)}
        | ({"sometimes": int(random.integers(3))} if random.random() < 0.3 else {})
        | {"fixed": 0.5}
        for _ in range(trials)
    ]


@pytest.mark.parametrize("trials", [0, 1, 6, 40])
def test_noise_is_almost_never_a_finding(trials):
    random = np.random.default_rng(trials)
    studies = [(sampled(trials, random), random.integers(5, size=trials)) for _ in range(60)]
    assert sum(bool(effects(*study)) for study in studies) <= 2


def test_six_trials_are_too_few_even_in_perfect_order():
    assert effects([{"rate": rate / 10} for rate in range(6)], [4, 2, 6, 1, 5, 3]) == {}
    assert effects([{"big": number > 2} for number in range(6)], range(6)) == {}


def test_real_effects_are_found_with_their_best_values():
    settings = sampled(150, random := np.random.default_rng(0))
    results = [
        2 * (each["choice2"] != "b") - 2 * each["number4"] + random.normal() for each in settings
    ]
    found = effects(settings, results)
    assert list(found) == ["choice2", "number4"]
    assert (found["choice2"][0].low, found["choice2"][0].high) == ("b", "b")
    assert found["number4"][0].low > 0.6 and found["number4"][0].beats > 0.6


def test_a_setting_that_only_drifts_with_the_search_is_no_finding():
    random = np.random.default_rng(0)
    settings = [{"width": 200 - trial + int(random.integers(80))} for trial in range(200)]
    results = [trial + random.normal(0, 40) for trial in range(200)]
    assert np.corrcoef([each["width"] for each in settings], results)[0, 1] < -0.7
    assert effects(settings, results) == {}
