import json
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from objectives.errors import FewestError
from objectives.loading import load_challenge
from objectives.network import Block, Network
from objectives.options import DataOptions
from objectives.poker import deck
from objectives.poker.dealing import TEST_COUNTS, deal
from objectives.poker.domain import POKER
from objectives.scoring import count_errors
from search.method import runtime
from studies.export import Submission, as_zip, write
from studies.export.files import data_file
from studies.export.keras_model import keras_layers
from studies.saved.model import SavedModel
from studies.saved.opening import Uncountable
from studies.saved.verify import verify

keras, layers = runtime.keras(), runtime.keras().layers


def keras_model(network, spec=POKER):
    return keras_layers(network, spec)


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
            hidden=(*perfect.activations, *["relu"] * copies),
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
        (lambda x: layers.ReLU()(layers.Concatenate()([layers.Dense(4)(x), x])), "no Dense layer"),
        (lambda x: layers.Concatenate()([z := layers.Dense(4)(x), keras.ops.sin(z)]), "activation"),
        (lambda x: keras.ops.where(layers.Dense(10)(x), 1.0, x), "more than fill empty cells"),
        (lambda x: keras.ops.where(keras.ops.isnan(1e38 * x), 1.0, x), "no Dense layer|fill empty"),
        (lambda x: layers.Dropout(0.5)(x, training=True), "training mode"),
        (lambda x: layers.Dense(4, layers.Dense(4, "relu"))(x), "plain neurons"),
    ],
)
def test_hidden_work_is_never_passed_over(body, cause, saved):
    with pytest.raises(Uncountable, match=cause):
        SavedModel.open(saved(functional(body)), POKER)


def test_a_bump_after_layers_side_by_side_is_counted_and_recognised(saved):
    def body(x):
        wave = layers.Rescaling(6.2)(keras.ops.sin(layers.Rescaling(1 / 6.2)(layers.Dense(10)(x))))
        z = layers.Concatenate()([wave, layers.Dense(1)(x)])
        bump = layers.Activation("exponential")(layers.Rescaling(-1)(layers.Multiply()([z, z])))
        return layers.Concatenate()([bump, x])

    model = SavedModel.open(saved(functional(body)), POKER)
    assert (model.layers, model.parameters) == ([11], 11 * 11 + 22 * 10 + 1)
    assert model.network.blocks == ((Block("periodic", 10, 6.2), Block("gaussian", 1)),)
    hands = deck.unordered_hands().x[::50_000]
    assert model.network.predict(hands).tolist() == model.predict(hands).tolist()


@pytest.mark.parametrize(("inner", "offset"), [(0.5, 0), (1 / 3, 1)])
def test_a_wave_that_only_resembles_ours_is_not_taken_for_it(inner, offset, saved):
    def body(x):
        z = layers.Rescaling(3)(keras.ops.sin(layers.Rescaling(inner, offset)(layers.Dense(4)(x))))
        return layers.Activation("exponential")(layers.Rescaling(-1)(layers.Multiply()([z, z])))

    model = SavedModel.open(saved(functional(body)), POKER)
    assert (model.layers, model.network) == ([4], None)


def test_training_rows_that_are_test_rows_are_counted(exported, dealt, tmp_path):
    leaked = dealt.train.read_text() + "".join(dealt.test.read_text().splitlines(True)[:50])
    (tmp_path / "leaked.data").write_text(leaked)
    verdict = verify(exported, replace(dealt, train=tmp_path / "leaked.data"))
    assert (verdict.shared_rows, verdict.trained_rows) == (50, 200)
    assert "50 of the 250 training rows are also test rows. If the model" in " ".join(verdict.notes)


def test_a_downloaded_zip_is_judged_as_its_folder_is(exported, dealt, tmp_path):
    data = as_zip(Submission.load(exported / "weights.npz"))
    (tmp_path / "download.zip").write_bytes(data)
    assert verify(tmp_path / "download.zip", dealt) == verify(exported, dealt)
    (tmp_path / "download.zip").write_bytes(data[:-500])
    with pytest.raises(FewestError, match=r"download\.zip is damaged"):
        verify(tmp_path / "download.zip", dealt)
    zipfile.ZipFile(tmp_path / "download.zip", "w").close()
    with pytest.raises(FewestError, match=r"download\.zip/? holds no model\.keras"):
        verify(tmp_path / "download.zip", dealt)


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


def test_a_table_is_split_as_the_search_split_it(table, table_export):
    challenge, submission = load_challenge(table), Submission.load(table_export / "weights.npz")
    verdict = verify(table_export, DataOptions(table.train))
    assert verdict.data == {key: challenge.to_json()[key] for key in ("train", "test")}
    assert verdict.train_errors == count_errors(submission.trained, challenge.train) > 0
    assert verdict.test_errors == count_errors(submission.trained, challenge.test)
    assert (verdict.verdict, verdict.deck_errors) == ("missed", None)
    assert verdict.shape == "3 periodic+tanh + shortcut"
    assert verdict.parameters == submission.trained.parameters
    with pytest.raises(FewestError, match="--train or --test"):
        verify(table_export, DataOptions())


def test_a_format_1_table_is_still_given_rows_less_their_offsets(table, table_export, tmp_path):
    submission = Submission.load(table_export / "weights.npz")
    bare = keras_model(submission.trained, replace(submission.spec, encoding=None))
    bare.save(tmp_path / "model.keras")
    shutil.copy(table_export / "weights.npz", tmp_path)
    old, new = (verify(folder, DataOptions(table.train)) for folder in (tmp_path, table_export))
    assert old.checks == new.checks


@pytest.mark.parametrize(
    ("wrong", "word"), [(10, "met"), (14, "within the uncertainty"), (20, "missed")]
)
def test_export_report_and_verify_give_one_verdict(wrong, word, submit, tmp_path):
    """The class is the sign of x, but for some of the 100 test rows."""
    x = np.random.default_rng(0).normal(size=300)
    y = (x > 0) ^ (np.arange(300) < wrong)
    frame = pd.DataFrame({"x": x, "y": y})
    options = DataOptions(frame[100:], frame[:100])
    challenge = load_challenge(replace(options, label="y", accuracy="90%"))
    network = Network((np.float32([[-1, 1]]),), (np.zeros(2, np.float32),), ())
    write(submission := submit(network, challenge), tmp_path)
    verdict = verify(tmp_path, options)
    assert verdict.verdict == submission.scorecard.verdict == word
    assert verdict.passed == (word != "missed")
    report = (tmp_path / "report.md").read_text("utf-8")
    assert f"**{verdict.sentence}**" in report
    assert "fewest verify . --train train.csv --test test.csv" in report
    weakest = submission.weakest_classes["held-out rows"]
    assert (verdict.weakest_class["name"], verdict.weakest_class["recall"]) == weakest
