"""Rows trained per second on one core: Fewest's real path beside Keras and scikit-learn.

python -m benchmarks.training [--train F --test F]
"""

import argparse
import time
import warnings
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from objectives.challenge import Challenge
from objectives.loading import load_challenge
from objectives.options import DataOptions
from search.method.following import make_trainer
from search.method.recipe import Recipe
from search.method.runtime import tensorflow
from search.method.tying import Template
from studies.results.terminal import print_table

BATCH = 512
ROUNDS = 3
TIED = (Template("pair", "rank"), Template("single", "rank"), Template("free", "suit"))
MIXED = (Template("pair", "rank", "periodic"), Template("free", "suit"))
CASES = {  # Each with the epochs of one round.
    "24-12": (Recipe(0, (24, 12), ("relu",) * 2), 300),
    "64-32-16": (Recipe(0, (64, 32, 16), ("relu",) * 3), 100),
    "200x8": (Recipe(0, (200,) * 8, ("relu",) * 8, rate=1e-3), 10),
    "16, tied": (Recipe(0, (16,), ("gaussian",), TIED), 300),
    "16, tied, whitened": (Recipe(0, (16,), ("gaussian",), TIED, block=256), 300),
    "11, periodic, whitened": (Recipe(0, (11,), ("gaussian",), MIXED, block=256), 300),
    "24-12, whitened": (Recipe(0, (24, 12), ("relu",) * 2, block=32), 300),
}
Job = Callable[[], int]  # Trains, and returns how many rows that took.


def fewest_job(challenge: Challenge, recipe: Recipe, epochs: int) -> Job:
    """Everything that a trial does to train: drawing, scaling, scoring rows, and the optimiser."""
    trainer = make_trainer(recipe, challenge)

    def job() -> int:
        before = trainer.drawn
        list(trainer.train(trainer.start(), epochs))
        return trainer.drawn - before

    return job


def keras_job(x: np.ndarray, y: np.ndarray, layers: tuple[int, ...], epochs: int, jit: bool) -> Job:
    import keras

    steps = 2880 if epochs > 50 else 96
    batches = tensorflow().data.Dataset.from_tensor_slices((x, y)).batch(BATCH, drop_remainder=True)
    options = tensorflow().data.Options()
    options.autotune.enabled = False  # Its prefetching thread makes such small steps slower.
    batches = batches.cache().repeat().with_options(options)
    hidden = [keras.layers.Dense(width, "relu") for width in layers]
    model = keras.Sequential([keras.Input((10,)), *hidden, keras.layers.Dense(10)])
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile("adam", loss, steps_per_execution=steps, jit_compile=jit)

    def job() -> int:
        model.fit(batches, steps_per_epoch=steps, shuffle=False, verbose=0)
        return steps * BATCH

    return job


def scikit_job(x: np.ndarray, y: np.ndarray, layers: tuple[int, ...], epochs: int) -> Job:
    model = MLPClassifier(layers, batch_size=BATCH, max_iter=epochs // 10 + 1, tol=0)

    def job() -> int:
        with warnings.catch_warnings(action="ignore"):
            return model.fit(x, y).n_iter_ * len(y)

    return job


def peak_job() -> Job:
    matrix = np.ones((1024, 1024), np.float32)
    return lambda: sum(2 * len(matrix @ matrix) ** 3 for _ in range(5))


def rates(jobs: dict[str, Job]) -> dict[str, float]:
    """Median work a second. The jobs take turns, so that they meet the same noise."""
    measured: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(ROUNDS + 1):
        for name, job in jobs.items():
            started = time.perf_counter()
            measured[name].append(job() / (time.perf_counter() - started))
    return {name: float(np.median(each[1:])) for name, each in measured.items()}  # 0 compiles.


def measure(challenge: Challenge) -> None:
    raw, y = challenge.train.x.astype(np.float32), challenge.train.y.astype(np.int32)
    x, rows = (raw - raw.mean(0)) / raw.std(0), []
    for name, (recipe, epochs) in CASES.items():
        jobs = {"fewest": fewest_job(challenge, recipe, epochs), "peak": peak_job()}
        if not (recipe.templates or recipe.block):
            jobs["keras"] = keras_job(x, y, recipe.layers, epochs, jit=False)
            jobs["keras xla"] = keras_job(x, y, recipe.layers, epochs, jit=True)
            jobs["scikit"] = scikit_job(x, y, recipe.layers, epochs)
        speed = rates(jobs)
        keras = max(speed.get("keras", 0), speed.get("keras xla", 0))
        products = [a * b for a, b in pairwise([10, *recipe.layers, 10])]
        share = speed["fewest"] * (6 * sum(products) - 2 * products[0]) / speed["peak"]
        peers = (
            [round(keras), f"{speed['fewest'] / keras:.1f}x", round(speed["scikit"])]
            if keras
            else [None] * 3
        )
        rows.append(
            [
                name,
                round(speed["fewest"]),
                *peers,
                f"{share:.0%} of {speed['peak'] / 1e9:.0f} GFLOP/s",
            ]
        )
    print_table(
        ["Hidden layers", "Fewest", "Keras", "Ratio", "scikit-learn", "Share of peak"], rows
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train")
    parser.add_argument("--test")
    with threadpool_limits(1):
        measure(load_challenge(DataOptions(**vars(parser.parse_args()))))
