import json
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from objectives.errors import FewestError
from objectives.loading import load_challenge
from objectives.options import DataOptions
from objectives.poker import deck
from objectives.poker.dealing import TEST_COUNTS, deal
from objectives.poker.domain import POKER
from search.method.runtime import tensorflow
from studies.export.files import data_file
from studies.export.keras_model import keras_model
from studies.saved.model import SavedModel
from studies.saved.opening import Uncountable
from studies.saved.verify import verify

keras, layers = tensorflow().keras, tensorflow().keras.layers


@pytest.fixture
def saved(tmp_path):
    def save(model):
        model.save(tmp_path / "theirs.keras")
        return tmp_path / "theirs.keras"

    return save


def functional(body):
    inputs = keras.Input((10,))
    return keras.Model(inputs, layers.Dense(10, "softmax")(body(inputs)))


def broken(verdict):
    return [check.rule for check in verdict.checks if check.passed is False]


@pytest.mark.parametrize("royals", [100, 101])
def test_a_hundred_errors_in_a_million_pass_and_one_more_fails(royals, exported, dealt, tmp_path):
    counts = (TEST_COUNTS[0] + 3 - royals, *TEST_COUNTS[1:9], royals)
    (tmp_path / "million.data").write_bytes(data_file(deal(counts, seed=5)))
    verdict = verify(exported, replace(dealt, test=tmp_path / "million.data"))
    assert (verdict.train_errors, verdict.test_errors, verdict.deck_errors) == (0, royals, 480)
    assert broken(verdict) == ["Errors on 1,000,000 test rows"] * (royals - 100)
    assert verdict.passed == (royals == 100)


def test_a_right_model_fails_if_too_wide_or_too_deep(perfect, dealt, saved):
    def padded(extra, copies):
        first, second, last = perfect.weights
        weights = np.pad(first, [(0, 0), (0, extra)]), np.pad(second, [(0, extra), (0, 0)])
        biases = np.pad(perfect.biases[0], (0, extra)), perfect.biases[1]
        network = replace(
            perfect,
            weights=(*weights, *[np.eye(4, dtype=np.float32)] * copies, last),
            biases=(*biases, *[np.zeros(4, np.float32)] * copies, perfect.biases[2]),
            activations=(*perfect.activations, *["relu"] * copies),
        )
        return verify(saved(keras_model(network)), dealt)

    assert padded(173, 6).passed
    assert broken(padded(174, 0)) == ["Widest hidden layer"]
    assert broken(padded(0, 7)) == ["Hidden layers"]


def test_the_deck_fails_a_model_that_the_files_flatter(perfect, dealt, saved, save_hands, tmp_path):
    biases = (*perfect.biases[:2], perfect.biases[2] - 99 * (np.arange(10) == 7))
    files = [save_hands(tmp_path / str(n), deal((50, 50, *[0] * 8), n)) for n in (1, 2)]
    verdict = verify(saved(keras_model(replace(perfect, biases=biases))), DataOptions(*files))
    assert verdict.deck_errors == 624 * 120  # Every four of a kind.
    assert broken(verdict) == ["Errors on 311,875,200 ordered hands"]


def test_nan_is_wrong_on_every_row(perfect, dealt, saved):
    biases = (*perfect.biases[:2], perfect.biases[2] * np.nan)
    verdict = verify(saved(keras_model(replace(perfect, biases=biases))), dealt)
    assert (verdict.train_errors, verdict.test_errors) == (200, 10_000)
    assert "Weights are finite" in broken(verdict)
    json.dumps(verdict.to_json(), allow_nan=False)


def test_it_judges_the_model_and_not_its_description(exported, perfect, dealt, tmp_path):
    shutil.copytree(exported, tmp_path / "swapped")
    keras_model(perfect).save(tmp_path / "swapped" / "model.keras")
    assert verify(exported, dealt).test_errors == 1
    assert verify(tmp_path / "swapped", dealt).test_errors == 0


def nested():
    inner = keras.Sequential([layers.Dense(5, "gelu"), layers.LayerNormalization()])
    inner.compile("adam", "mse")
    scaling = layers.Normalization(mean=[2.5, 7] * 5, variance=[1, 14] * 5)
    stack = [scaling, layers.Dense(20, kernel_regularizer="l2"), layers.BatchNormalization()]
    stack += [layers.PReLU(), layers.Dropout(0.5), inner, layers.Dense(10), layers.Softmax()]
    return keras.Sequential([keras.Input((10,)), *stack])


def branched():
    def body(x):
        wide = layers.Concatenate()([layers.Dense(3, "tanh")(x), layers.Dense(4, "elu")(x), x])
        z = layers.Dense(6, use_bias=False)(wide)
        shared = layers.Dense(6, layers.LeakyReLU())
        return shared(shared(keras.ops.exp(-z * z)))

    return functional(body)


@pytest.mark.parametrize(("build", "widths"), [(nested, [20, 5]), (branched, [7, 6, 6, 6])])
def test_other_peoples_layers_are_counted_and_audited_as_keras_runs_them(build, widths, saved):
    keras.utils.set_random_seed(0)
    model = SavedModel.open(saved(build()), POKER)
    assert model.layers == widths
    hands = deck.unordered_hands().x[::50_000]
    expected = model.predict(hands[:, deck.COLUMN_ORDERS].reshape(-1, 10)).reshape(-1, 120).T
    assert len(np.unique(expected)) > 1
    assert (model._compiled()(hands) != expected).sum() <= 1  # Rounding may move a near tie.


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (lambda x: layers.Flatten()(layers.Embedding(14, 4)(x)), "Embedding"),
        (lambda x: layers.Flatten()(layers.Dense(8)(layers.Reshape((5, 2))(x))), "plain neurons"),
        (lambda x: layers.Multiply()([x, x]), "no Dense layer holds"),
        (
            lambda x: layers.ReLU()(layers.Concatenate()([z := layers.Dense(4)(x), -z])),
            "activation",
        ),
        (lambda x: layers.Dropout(0.5)(x, training=True), "training mode"),
        (lambda x: layers.Dense(4, layers.Dense(4, "relu"))(x), "plain neurons"),
    ],
)
def test_hidden_work_is_never_passed_over(body, cause, saved):
    with pytest.raises(Uncountable, match=cause):
        SavedModel.open(saved(functional(body)), POKER)


def test_a_lambda_fails_without_running(dealt, saved, capsys):
    path = saved(functional(layers.Lambda(lambda x: print("ran") or x)))
    assert "ran" in capsys.readouterr().out
    verdict = verify(path, dealt)
    assert capsys.readouterr().out == ""
    assert (verdict.passed, verdict.hidden_neurons) == (False, None)
    assert "'Lambda'" in verdict.notes[0]


def test_a_module_that_the_file_names_is_not_imported(exported, tmp_path, monkeypatch):
    (tmp_path / "keras_cv.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    with (
        zipfile.ZipFile(exported / "model.keras") as source,
        zipfile.ZipFile(tmp_path / "theirs.keras", "w") as copy,
    ):
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b'"keras.layers"', b'"keras_cv"'))
    with pytest.raises(Uncountable):
        SavedModel.open(tmp_path / "theirs.keras", POKER)


def test_other_inputs_are_refused(saved):
    model = keras.Sequential([keras.Input((85,)), layers.Dense(10)])
    with pytest.raises(FewestError, match=r"10 raw inputs.*85"):
        SavedModel.open(saved(model), POKER)


@pytest.mark.parametrize("name", ["model.keras", "weights.npz"])
@pytest.mark.parametrize("damage", ["empty", "half", "text", "other", "flipped"])
def test_a_damaged_or_foreign_file_gets_one_line(name, damage, exported, dealt, tmp_path):
    data = (exported / name).read_bytes()
    other = (exported / ("weights.npz" if name == "model.keras" else "model.keras")).read_bytes()
    half = len(data) // 2
    flipped = (
        data[:half] + bytes(255 - byte for byte in data[half : half + 200]) + data[half + 200 :]
    )
    forms = {
        "empty": b"",
        "half": data[:half],
        "text": b"1,2\n",
        "other": other,
        "flipped": flipped,
    }
    (tmp_path / name).write_bytes(forms[damage])
    with pytest.raises(FewestError, match=rf"^.*{name} is damaged.*\Z"):
        verify(tmp_path / name, dealt)


def test_a_table_is_split_as_the_search_split_it(table, submit, random_network, tmp_path):
    challenge = load_challenge(table)
    submission = submit(random_network([], [], inputs=4, outputs=2), challenge)
    (tmp_path / "weights.npz").write_bytes(submission.to_bytes())
    keras_model(submission.network).save(tmp_path / "model.keras")
    verdict = verify(tmp_path, DataOptions(table.train))
    assert verdict.data == {key: challenge.to_json()[key] for key in ("train", "test")}
    assert verdict.train_errors == submission.train_errors
    assert (verdict.test_errors, verdict.deck_errors) == (submission.test_errors, None)
    with pytest.raises(FewestError, match="--train or --test"):
        verify(tmp_path, DataOptions())
