import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from optuna.samplers import RandomSampler

from objectives.challenge import Challenge, Rows
from objectives.loading import load_challenge
from objectives.network import Network
from objectives.options import DataOptions
from objectives.poker.dealing import deal
from objectives.poker.hands import CLASSES, COLUMNS, SYMMETRY
from objectives.rules import Rules
from search.events import Candidate, FoldScores
from search.method.progress import Progress
from search.method.recipe import Move, Recipe
from search.problem import Problem
from search.spaces.presets import preset
from studies.dashboard.app import create_app
from studies.results.leader import score_as_leader
from studies.storage import Database
from studies.storage.details import chosen_network
from studies.storage.joining import join_study
from studies.storage.leader import record
from studies.storage.optuna_study import begin_trial, optuna_study
from studies.storage.references import save_reference
from studies.storage.runs import start_run
from studies.storage.writer import TrialWriter
from tests.support.networks import build_referee

MARKUP = "<b>{{7*7}}</b>&'\""
TABLE = f"=1+1 {MARKUP}"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def poker():
    """The test rows hold three royal flushes, two training rows, and a third in another order."""
    train = deal((50, 40, 10, 5, 3, 2, 2, 1, 1, 0), seed=1)
    fresh = deal((500, 400, 50, 20, 9, 6, 5, 3, 1, 3), seed=2)
    x = np.vstack([fresh.x, train.x[:2], np.roll(train.x[2], 2)])
    test = Rows(x, np.concatenate([fresh.y, train.y[:3]]), "test.data")
    return Challenge("poker", train, test, Rules(Fraction(99, 100)), COLUMNS, CLASSES, SYMMETRY)


def table(folder):
    lines = [f"{i % 7}.5,{'ab'[i % 2]},{('<i>up</i>', 'down')[i % 7 > 2]}" for i in range(100)]
    (path := folder / "table.csv").write_text("\n".join(["<u>size</u>,site,state", *lines]))
    return load_challenge(DataOptions(train=path, label="state", accuracy="90%"))


class Filler:
    """Stores trials through a worker's own writer. Their networks are random unless given."""

    def __init__(self, database, name, challenge, track="strict", **space):
        self.challenge, usual = challenge, {"shortcuts": challenge.kind == "poker"}
        problem = Problem(challenge, track, **usual | space)
        self.study = join_study(database, name, problem, "tpe", 0)
        self.writer = TrialWriter(
            self.study, start_run(self.study, "fewest search --train /a/b/c.data")
        )

    def network(self, layers, activation="relu", scale=0.3):
        sizes = [len(self.challenge.columns), *layers, len(self.challenge.classes)]
        random = np.random.default_rng(sum(layers))
        weights = [np.float32(scale * random.normal(size=shape)) for shape in pairwise(sizes)]
        biases = [np.zeros(size, np.float32) for size in sizes[1:]]
        return Network(tuple(weights), tuple(biases), (activation,) * len(layers))

    def trial(
        self,
        network=None,
        errors=0,
        *,
        state="passed",
        reason=None,
        confirm=False,
        folds=(),
        recalls=None,
    ):
        log, layers = self.writer.start_trial(), tuple(network.layers) if network else (40,)
        trial = begin_trial(optuna_study(self.study.database, self.study.name), log.optuna_id)
        trial.study.sampler = RandomSampler(log.number)
        trial.suggest_float("rate", 0, 1)
        with preset(trial, {"decay": 0.5}):
            trial.suggest_float("decay", 0, 1)
        log.params, log.folds = trial.params, [FoldScores(*each) for each in folds]
        log.start = Recipe(log.seed, layers, network.activations if network else ("tanh",))
        for depth, name in enumerate(log.start.activations):
            log.params |= {f"activation{depth}": name, f"width{depth}": layers[depth]}
        for epoch in range(1, 21):
            log.observe(Progress(10 * epoch, layers, 1 / epoch**2))
        if network:
            moves = (
                Move(50, "shrink", (99,), (98,)),
                Move(120, "regrow", (98,), (99,)),
                Move(130, "period", (99,), (99,)),
                Move(150, "shrink", (99,), (97,)),
            )
            recipe = replace(log.start, moves=moves)
            scores = (None, errors) if self.study.spec.folds else (errors, None)
            passed = state in ("passed", "running")
            self.writer.save(
                log, Candidate(network, recipe, 200, passed, 0, *scores, recalls=recalls)
            )
            if confirm:
                saved = chosen_network(self.study, log.number)
                scored = score_as_leader(self.study, saved, self.study.challenge)
                record(self.study, scored.entry, scored.deck_confusion)
        if state != "running":
            self.writer.finish(log, state, reason)

    def leave(self):
        self.writer.leave("pruned", "stopped")


def fill(path):
    with Database(path, create=True) as database:
        Filler(database, "empty", poker())
        none = Filler(database, "none", poker(), "augmented")
        none.trial(none.network([5]), 17, state="pruned", reason="never reached 99%")

        own = Filler(database, TABLE, table(path.parent))
        own.trial(own.network([], scale=0), 2, confirm=True)
        own.trial(own.network([4]), 1, recalls=[0.875, 1.0])
        own.trial(state="pruned", reason="hopeless", folds=[(40, [0.5, 0.625])])
        own.leave()

        full = Filler(database, "poker", poker())
        full.trial(full.network([200] * 8, "silu"), 1)
        full.trial(build_referee(royal=False), 3, confirm=True)
        full.trial(full.network([40], "abs"), 2)
        full.trial(full.network([12]), 900, state="pruned", reason="never reached 99%")
        full.trial(state="pruned", reason=f"hopeless {MARKUP}")
        full.trial(full.network([6], scale=np.nan), 1000, state="pruned", reason="diverged")
        full.trial(state="failed", reason="its worker died")
        full.trial(full.network([50], "abs"), 0)
        full.trial(state="running")
        result = {"name": "model1", "layers": [16], "hidden_neurons": 16, "test_errors": 424}
        result |= {"test_accuracy": 0.576, "published_test": 0.576, "breaks": ["errors: 424"]}
        save_reference(database, full.study.spec, "model1", result)


@pytest.fixture(scope="session")
def db(tmp_path_factory):
    fill(path := tmp_path_factory.mktemp("dashboard") / "fewest.db")
    return path


@pytest.fixture(scope="session")
def client(db):
    return create_app(db).test_client()


@contextmanager
def serving(db, *options):
    """The real command, as (its process, its address). Ctrl-C must end it with no noise."""
    command = [sys.executable, "-m", "studies.cli", "dashboard", "--db", db, "--port", 0, *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*map(str, command)], **pipes) as process:
        try:
            address = re.search(r"http://\S+(?=/)", process.stdout.readline())
            assert address, process.stderr.read()
            yield process, address[0]
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=120)[1] == ""
        finally:
            process.kill()


@pytest.fixture(scope="session")
def site(db):
    with serving(db) as (_, address):
        yield address


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("install Chromium to test the dashboard in a browser")
    sync_api = pytest.importorskip("playwright.sync_api")
    with sync_api.sync_playwright() as playwright:
        sync_api.expect.set_options(timeout=120_000)
        # Playwright turns that cache off, and every reader's browser has it on.
        cache = ["--disable-back-forward-cache"]
        yield playwright.chromium.launch(
            executable_path=chromium, args=QUIET, ignore_default_args=cache
        )


@pytest.fixture
def page(browser):
    """A tab that fails its test on any console error, or any request to another machine."""
    context, problems = browser.new_context(), []
    context.set_default_timeout(120_000)
    tab = context.new_page()
    tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
    tab.on("pageerror", lambda error: problems.append(str(error)))
    local = ("http://127.0.0.1:", "data:", "blob:")
    tab.on("request", lambda sent: sent.url.startswith(local) or problems.append(sent.url))
    tab.problems = problems
    yield tab
    context.close()
    assert not problems


def settle(page):
    """Wait for every chart and slow panel."""
    page.locator(".waiting, .chart:not(:has(.main-svg))").first.wait_for(state="detached")
    assert not page.locator("[data-panel] > .callout").all_inner_texts()
