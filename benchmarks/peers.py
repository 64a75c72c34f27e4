"""What other tuners find on the same files, cores and minutes.

Both peers get scaled inputs, Keras's fastest input path, a decaying learning rate, one process
per core and, unlike Fewest, the test rows as their validation set.

    python -m benchmarks.peers [--train F --test F] [--minutes 10]

Runs Fewest's long search and then each peer, and draws race.png.
"""

import argparse
import json
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from benchmarks.searching import long_search, parse
from objectives.loading import load_challenge
from objectives.options import DataOptions
from objectives.rules import Rules

BATCH = 512
EPOCHS_PER_CHECK = 20  # Validating after every epoch would cost more than training does.
MAX_CHECKS = 27
ACTIVATIONS = ["relu", "silu", "tanh"]


class Contest:
    """One worker's data and clock, and its log of every network that it validated."""

    def __init__(self, options: argparse.Namespace, started: float, log: Path) -> None:
        import tensorflow as tf

        tf.config.threading.set_intra_op_parallelism_threads(1)
        tf.config.threading.set_inter_op_parallelism_threads(1)
        challenge = load_challenge(DataOptions(options.train, options.test))
        mean, spread = challenge.train.x.mean(0), challenge.train.x.std(0)
        self.train, self.test = (
            (((rows.x - mean) / spread).astype("float32"), rows.y.astype("int32"))
            for rows in (challenge.train, challenge.test)
        )
        train = challenge.train
        self.started, self.seconds, self.log = started, 60 * options.minutes, log
        self.steps = EPOCHS_PER_CHECK * len(train) // BATCH
        rows = tf.data.Dataset.from_tensor_slices(self.train).shuffle(len(train)).repeat()
        self.batches = rows.batch(BATCH, drop_remainder=True).take(self.steps).cache().repeat()
        no_prefetching = tf.data.Options()
        no_prefetching.autotune.enabled = False
        self.batches = self.batches.with_options(no_prefetching)

    def build(self, widths: list[int], activation: str, rate: float, decay: float) -> Any:
        import keras

        hidden = [keras.layers.Dense(width, activation) for width in widths]
        model = keras.Sequential([keras.Input((10,)), *hidden, keras.layers.Dense(10)])
        schedule = keras.optimizers.schedules.CosineDecay(rate, self.steps * MAX_CHECKS)
        model.compile(
            keras.optimizers.AdamW(schedule, weight_decay=decay),
            keras.losses.SparseCategoricalCrossentropy(from_logits=True),
            steps_per_execution=self.steps,
        )
        return model

    def judge(self, model: Any) -> float:
        """Log the model's errors and return its penalised size. Ends the worker at time."""
        elapsed = time.time() - self.started
        if elapsed > self.seconds:
            os._exit(0)
        train_errors, test_errors = (
            int((np.argmax(model(x), axis=1) != y).sum()) for x, y in (self.train, self.test)
        )
        layers = [layer.units for layer in model.layers[:-1]]
        passed = train_errors <= Rules().allowed_errors(len(self.train[1]))
        passed &= test_errors <= Rules().allowed_errors(len(self.test[1]))
        accuracy = 1 - test_errors / len(self.test[1])
        entry = {"seconds": elapsed, "layers": layers, "passed": passed, "accuracy": accuracy}
        with self.log.open("a") as log:
            print(json.dumps(entry), file=log)
        return sum(layers) if passed else 1600 + test_errors


def optuna_keras(options: argparse.Namespace, started: float, log: Path, worker: int) -> None:
    import optuna
    from optuna.storages.journal import JournalFileBackend, JournalStorage

    contest = Contest(options, started, log)

    def objective(trial: optuna.Trial) -> float:
        depth = trial.suggest_int("depth", 1, 8, log=True)
        model = contest.build(
            [trial.suggest_int(f"width{i}", 16, 200, log=True) for i in range(depth)],
            trial.suggest_categorical("activation", ACTIVATIONS),
            trial.suggest_float("rate", 1e-3, 2e-2, log=True),
            trial.suggest_float("decay", 1e-4, 1e-1, log=True),
        )
        for check in range(MAX_CHECKS):
            model.fit(contest.batches, steps_per_epoch=contest.steps, shuffle=False, verbose=0)
            value = contest.judge(model)
            trial.report(value, check)
            if trial.should_prune():
                raise optuna.TrialPruned
        return value

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    optuna.create_study(
        study_name="peer",
        storage=JournalStorage(JournalFileBackend(str(log.with_suffix(".journal")))),
        sampler=optuna.samplers.TPESampler(seed=worker),
        pruner=optuna.pruners.HyperbandPruner(max_resource=MAX_CHECKS),
        load_if_exists=True,
    ).optimize(objective)


def keras_tuner(options: argparse.Namespace, started: float, log: Path, worker: int) -> None:
    import keras
    import keras_tuner as kt

    contest = Contest(options, started, log)

    def build(space: Any) -> Any:
        depth = space.Int("depth", 1, 8, sampling="log")
        return contest.build(
            [space.Int(f"width{i}", 16, 200, sampling="log") for i in range(depth)],
            space.Choice("activation", ACTIVATIONS),
            space.Float("rate", 1e-3, 2e-2, sampling="log"),
            space.Float("decay", 1e-4, 1e-1, sampling="log"),
        )

    class Judge(keras.callbacks.Callback):
        def __deepcopy__(self, memo: object) -> "Judge":
            return Judge()

        def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
            logs["size"] = contest.judge(self.model)

    # Hyperband's iterations are independent, so each core runs its own.
    kt.Hyperband(
        build,
        kt.Objective("size", "min"),
        max_epochs=MAX_CHECKS,
        hyperband_iterations=100,
        seed=worker + 1,
        directory=log.parent / f"tuner{worker}",
    ).search(
        contest.batches,
        steps_per_epoch=contest.steps,
        shuffle=False,
        callbacks=[Judge()],
        verbose=0,
    )


PEERS = {"Optuna + keras.fit": optuna_keras, "KerasTuner Hyperband": keras_tuner}


def race(peer: Callable[..., None], options: argparse.Namespace) -> dict[str, Any]:
    """Run a peer on every core, and return each improvement that it made."""
    with tempfile.TemporaryDirectory() as folder:
        log, started = Path(folder, "log.jsonl"), time.time()
        spawn = multiprocessing.get_context("spawn")
        workers = [
            spawn.Process(target=peer, args=(options, started, log, worker))
            for worker in range(joblib.cpu_count())
        ]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
            if worker.exitcode:
                raise RuntimeError(f"a worker of {peer.__name__} failed")
        entries = [json.loads(line) for line in log.read_text().splitlines()]

    def merit(entry: dict[str, Any]) -> tuple[float, float]:
        return (-sum(entry["layers"]) if entry["passed"] else -np.inf, entry["accuracy"])

    improvements = entries[:1]
    for entry in entries:
        if merit(entry) > merit(improvements[-1]):
            improvements.append(entry)
    return {"validations": len(entries), "best": improvements[-1], "improvements": improvements}


def draw(ours: list[tuple[float, int]], peers: dict[str, Any], seconds: float) -> None:
    """Passing sizes against time. A peer with no pass is drawn, dotted, by its most accurate."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 3.8), dpi=110, layout="constrained")
    axes = figure.subplots()

    def steps(points: list[tuple[float, int]], label: str, **style: Any) -> None:
        times, sizes = zip(*points, (seconds, points[-1][1]), strict=True)
        axes.step(times, sizes, where="post", label=label, **style)

    steps(ours, f"Fewest: passes with {ours[-1][1]}", linewidth=2.5)
    for name, result in peers.items():
        best = result["best"]
        shown = [each for each in result["improvements"] if each["passed"] == best["passed"]]
        verdict = f"passes with {sum(best['layers'])}" if best["passed"] else "no pass"
        label = f"{name}: {verdict}, {best['accuracy']:.3%} accurate"
        points = [(each["seconds"], sum(each["layers"])) for each in shown]
        steps(points, label, linestyle="-" if best["passed"] else ":")
    axes.set(xlabel="Seconds", ylabel="Hidden neurons in the best network", yscale="log")
    axes.set(xlim=(0, seconds), ylim=(10, 1600))
    axes.set_yticks([10, 20, 50, 100, 200, 500, 1000], labels=[10, 20, 50, 100, 200, 500, 1000])
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper left", frameon=False)
    figure.savefig("race.png")


if __name__ == "__main__":
    os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", OPENBLAS_NUM_THREADS="1")
    arguments, results = parse(__doc__), {}
    found = long_search(arguments)["improvements"]
    for title, run in PEERS.items():
        results[title] = race(run, arguments)
        print(f"{title}:", json.dumps(results[title]["best"]), flush=True)
    draw(found, results, 60 * arguments.minutes)
