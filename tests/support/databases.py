"""Fixtures for real databases, and for trials that train nothing."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import psutil
import pytest

from objectives.challenge import Challenge
from objectives.poker import hands
from objectives.poker.dealing import deal
from objectives.rules import Rules
from search.events import Candidate
from search.method.recipe import Recipe
from studies.storage import Database, choose_study, open_study, ranking
from studies.storage.runs import start_run
from studies.storage.writer import TrialWriter
from tests.support import searches
from tests.support.cheap import network_for, small_table


class Server:
    """A real PostgreSQL on loopback."""

    password = "s3cr@t/pa55"

    def __init__(self, programs, folder):
        self.programs, self.folder = programs, folder
        self.user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        (folder / "password").write_text(self.password)
        if self.user:
            shutil.chown(folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.run("initdb", "--no-sync", "-U", "fewest", "-A", "md5", "--pwfile", "password")

    def run(self, program, *arguments):
        command = [self.programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)

    def start(self):
        settings = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off"
        self.run("pg_ctl", "-l", "log", "-o", settings, "start")

    def stop(self, mode="fast"):
        self.run("pg_ctl", "-m", mode, "stop")

    def new_database(self, options=""):
        import psycopg

        name = f"test_{uuid.uuid4().hex}"
        address = {"host": "127.0.0.1", "port": self.port, "dbname": "postgres"}
        with psycopg.connect(
            **address, user="fewest", password=self.password, autocommit=True
        ) as c:
            c.execute(f"CREATE DATABASE {name} {options}")
        return f"postgresql://fewest:{self.password}@127.0.0.1:{self.port}/{name}"


@contextmanager
def running_server():
    pytest.importorskip("psycopg", reason="the postgres extra is not installed")
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if not found:
        pytest.skip("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(found).parent, Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def postgres():
    with running_server() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, tmp_path):
    """A place for a new database, of each kind in turn."""
    if request.param == "sqlite":
        return str(tmp_path / "odd {name} 100%?#.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def file(tmp_path):
    return tmp_path / "fewest.db"


@pytest.fixture
def cheap(monkeypatch, tmp_path):
    monkeypatch.setenv("FEWEST_TRIAL", searches.CHEAP["FEWEST_TRIAL"])
    monkeypatch.delenv("FEWEST_DB", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def poker():
    """Dealt rows with a floor that "always nothing" meets, so that audits can hold or fail."""
    rows = [deal((50, 42, 5, 3, 0, 0, 0, 0, 0, 0), seed) for seed in (1, 2)]
    rules = Rules(Fraction(1, 2))
    return Challenge(
        "poker", *rows, rules, hands.COLUMNS, hands.CLASSES, hands.SYMMETRY, notes=("Dealt.",)
    )


@pytest.fixture
def writer_for():
    """Open a new study of a challenge for writing, as one worker."""
    opened = []

    def open_writer(db, challenge=None, name="table"):
        searches.new_study(db, name, challenge)
        opened.append(Database(db, write=True))
        study = choose_study(opened[-1], name)
        return TrialWriter(study, start_run(study, "fewest search"))

    yield open_writer
    for database in opened:
        database.close()


@pytest.fixture(scope="session")
def candidate():
    def make(width, passed=True, errors=0, challenge=None, always=None):
        """With `always`, a network that gives that class whatever the row."""
        challenge = challenge or small_table()
        network = network_for(challenge, 0, width)
        if always is not None:
            network = replace(network, weights=tuple(0 * each for each in network.weights))
            network.biases[-1][always] = 1
        scores = (None, errors) if challenge.folds else (errors, None)
        return Candidate(network, Recipe(0, (width,), ("relu",)), 10, passed, 0, *scores)

    return make


@pytest.fixture(scope="session")
def add_trial():
    def add(writer, *candidates, state="passed", reason=None):
        log = writer.start_trial()
        for each in candidates:
            writer.save(log, each)
        return writer.finish(log, state, reason)

    return add


@pytest.fixture(scope="session")
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 180
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.1)
        return result

    return wait


@pytest.fixture
def launch():
    """Start `fewest search` in the background. Nothing outlives the test."""
    started = []

    def start(*arguments, **environment):
        started.append(searches.start("search", *arguments, **environment))
        return started[-1]

    yield start
    for search in started:
        if search.poll() is None:
            for process in psutil.Process(search.pid).children():
                process.kill()
            search.kill()
        search.stdout.close()
        search.wait()


@pytest.fixture
def busy(launch, eventually):
    """A search whose worker has saved a network and is still training."""

    def start(db, **environment):
        searches.new_study(db)
        options = ["--db", db, "--workers", 1, "--minutes", 60]
        search = launch(*options, CHEAP_SECONDS="3600", **environment)
        study = open_study(db)
        eventually(lambda: ranking.leader(study) or search.poll())
        assert search.poll() is None, search.stdout.read()
        return search, psutil.Process(search.pid).children()[0], study

    return start
