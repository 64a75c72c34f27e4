import inspect
import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fewest
from fewest import FewestClassifier, FewestError
from studies.storage import Database, list_studies, open_study
from studies.workers.process import end_kept_workers
from studies.workers.progress import Progress

# The cheap trial's networks are random, so the held-out rows give it away.
untrained = pytest.mark.filterwarnings("ignore:Missed:sklearn.exceptions.ConvergenceWarning")


def quick(accuracy=0.9, **parameters):
    return FewestClassifier(accuracy, **{"trials": 1, "folds": 2, "n_jobs": 1} | parameters)


def numbers():
    x = np.random.default_rng(0).normal(size=(200, 3))
    return x, (abs(x[:, 0]) > 0.7).astype(np.int8)


@pytest.fixture(scope="module")
def pumps():
    random, rows = np.random.default_rng(0), 400
    X = pd.DataFrame(
        {
            "heat": random.normal(60, 10, rows),
            "site": pd.Categorical(random.choice(["north", "south", "east"], rows)),
            "alarm": random.random(rows) < 0.5,
            "starts": pd.array(random.integers(9, size=rows), "Int64"),
            "serviced": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(99, size=rows), "D"),
        },
        index=random.permutation(rows),
    )
    X.loc[X.starts == 3, "starts"] = pd.NA
    # In a file, the first two would be one class, and the last would be none.
    y = np.where(X.site == "east", "?", np.where(X.heat > 60, "Fine", "fine"))
    return X, pd.Series(y, X.index, name="state")


@pytest.fixture(scope="module")
def model(pumps):
    return quick(max_epochs=1000).fit(*pumps, groups=np.arange(400) // 10)


def test_a_frame_gives_the_users_labels(model, pumps):
    X, y = pumps
    assert list(model.classes_) == ["?", "Fine", "fine"] and model.verdict_ == "met"
    assert model.score(X, y) > 0.9 and model.validation_accuracy_ >= 0.9
    chances = model.predict_proba(X)
    assert list(model.classes_[chances.argmax(axis=1)]) == list(model.predict(X))
    assert list(model.feature_names_in_) == list(X) and any("group" in n for n in model.notes_)


def test_columns_are_matched_by_name(model, pumps):
    X, _ = pumps
    shuffled = X.iloc[:, ::-1].assign(state="not known yet", other=1)
    assert list(model.predict(shuffled)) == list(model.predict(X))
    with pytest.raises(ValueError, match=r"lacks the training column.* 'heat'"):
        model.predict(X.drop(columns="heat"))
    with pytest.warns(UserWarning, match="far outside .* 'heat'"):
        model.predict(X.assign(heat=X.heat * 1000))


def test_the_search_outlives_its_database(model):
    copy = pickle.loads(pickle.dumps(model))
    leader = copy.leaderboard_.iloc[0]
    assert (leader.hidden_neurons, leader.test_accuracy) == (
        copy.hidden_neurons_,
        copy.test_accuracy_,
    )
    axes = copy.plot_frontier(Figure().subplots())
    assert list(axes.lines[0].get_ydata()) == list(copy.frontier_.validation_accuracy)


def test_an_export_loads_as_the_same_classifier(model, pumps, tmp_path):
    X, y = pumps
    environment = dict(os.environ)
    model.export(tmp_path, prefix="pump")
    assert os.environ == environment and "pump_predict" in (tmp_path / "model.h").read_text()
    loaded = fewest.load(tmp_path)
    for name in ("classes_", "feature_names_in_", "n_features_in_", "layers_", "verdict_"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(model, name))
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert not hasattr(loaded, "frontier_")
    assert fewest.verify(tmp_path, test=X.assign(state=y)).verdict == "met"
    (tmp_path / "model.keras").write_bytes(b"retrained")
    with pytest.warns(UserWarning, match="model.keras has changed"):
        fewest.load(tmp_path)


def test_a_poker_export_loads(exported):
    royal_flush, pair = [1, 10, 1, 11, 1, 12, 1, 13, 1, 1], [1, 2, 2, 2, 3, 5, 4, 9, 1, 13]
    assert fewest.load(exported).predict([pair, royal_flush]).tolist() == [1, 8]


def test_a_pickle_predicts_without_the_heavy_libraries(tmp_path):
    x, y = numbers()
    model = quick(0.85, random_state=3).fit(x, y)
    assert model.hidden_neurons_ >= 1 and model.score(x, y) >= 0.85
    (tmp_path / "model.pickle").write_bytes(pickle.dumps((model, x)))
    (tmp_path / "studies.py").write_text("")
    script = (
        "import pickle, sys\n"
        "absent = 'tensorflow keras optuna sqlalchemy pandas pyarrow matplotlib'.split()\n"
        "class Absent:\n"
        "    def find_spec(name, *_):\n"
        "        if name in absent: raise ModuleNotFoundError(name)\n"
        "sys.meta_path.insert(0, Absent)\n"
        "model, x = pickle.load(open('model.pickle', 'rb'))\n"
        "print(model.predict(x).tolist())"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert json.loads(output) == model.predict(x).tolist()


def test_a_floor_out_of_reach_gives_the_best_network_and_a_warning():
    x, y = numbers()
    with pytest.warns(ConvergenceWarning, match=r"No network passed.* under the 90% floor"):
        model = quick(max_depth=0, max_epochs=200).fit(x, y)
    assert model.verdict_ == "missed" and model.leaderboard_.empty
    assert model.validation_accuracy_ == model.frontier_.validation_accuracy.max() < 0.9


@untrained
@pytest.mark.parametrize(
    "labels",
    [
        np.array([10, -2], np.int16),
        np.array([True, False]),
        np.array([2.0, 1.0]),
        np.array(["10", "9"]),
    ],
    ids=lambda labels: labels.dtype.name,
)
def test_labels_keep_their_type(cheap, labels):
    x, y = numbers()
    model = quick().fit(x, labels[y])
    predicted = model.predict(x)
    assert predicted.dtype == labels.dtype and set(predicted) == set(labels)
    np.testing.assert_array_equal(model.classes_, np.unique(labels), strict=True)
    assert list(model.classes_[model.predict_proba(x).argmax(axis=1)]) == list(predicted)


@untrained
def test_a_fit_leaves_no_file_and_says_nothing(cheap, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("FEWEST_DB", "other.db")
    quick().fit(*numbers())
    assert list(tmp_path.iterdir()) == [] and capfd.readouterr() == ("", "")


@untrained
def test_a_database_holds_a_study_for_each_table_and_resumes_it(cheap):
    x, y = numbers()
    model = quick(db="kept.db", ignore=[0, -1])
    assert len(cross_val_score(make_pipeline(StandardScaler(), model), x, y, cv=2)) == 2
    assert [len(model.fit(x, y).leaderboard_) for _ in range(2)] == [1, 2]
    assert len(list_studies(Database("kept.db"))) == 3
    assert open_study("kept.db").spec.columns == ("1",)


@untrained
@pytest.mark.parametrize("found", [True, False])
def test_an_interrupt_keeps_what_was_found(cheap, monkeypatch, found):
    def interrupt(_, view):
        if view.leader or not found:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Progress, "show", interrupt)
    model = quick(trials=None, minutes=60)
    if found:
        with pytest.warns(ConvergenceWarning, match="interrupted"):
            assert model.fit(*numbers()).hidden_neurons_ == model.leaderboard_.hidden_neurons[0]
    else:
        monkeypatch.setenv("FEWEST_TRIAL", "tests.support.faulty:stuck")  # Needs a new worker.
        with pytest.raises(KeyboardInterrupt):
            model.fit(*numbers())


@untrained
def test_too_little_time_still_gives_a_network(cheap):
    end_kept_workers()  # A warm one would be quick enough.
    with pytest.warns(ConvergenceWarning, match="time ran out"):
        assert len(quick(trials=None, minutes=1e-9).fit(*numbers()).leaderboard_) == 1


def test_every_option_for_a_table_is_a_parameter():
    options, parameters = (
        set(inspect.signature(fewest.search).parameters),
        set(quick().get_params()),
    )
    assert parameters - options == {"n_jobs", "random_state", "verbose"}
    from_fit, for_poker = {"train", "test", "label", "group"}, {"uci", "track"}
    assert options - parameters == {"workers", "seed", "quiet", "from_"} | from_fit | for_poker


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"accuracy": 150}, "accuracy must be a share"),
        ({"minutes": "1"}, "minutes must be a number"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"ignore": [3]}, "X has no column 3. .* from 0 to 2"),
        ({"ignore": "heat"}, "no column 'heat'"),
    ],
)
def test_a_wrong_parameter_is_named(cheap, parameters, message):
    model = quick(**parameters)
    with pytest.raises(FewestError, match=message):
        model.fit(*numbers())
    with pytest.raises(NotFittedError):
        model.predict(numbers()[0])


def test_the_label_may_not_be_among_the_columns(pumps):
    X, y = pumps
    with pytest.raises(FewestError, match="X holds the answer, in its column 'state'"):
        quick().fit(X.assign(state=y), y)
