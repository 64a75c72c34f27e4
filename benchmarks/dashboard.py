"""Time the dashboard on a large study: python -m benchmarks.dashboard [--train F --test F].

A few trials are searched while the pages are polled, then copied until there are --trials. With
files they are real poker trials; without, cheap ones. The exit code is 1 if any trial failed.
"""

import argparse
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil

from benchmarks.stress import multiply
from studies.results.status import status
from studies.storage import Database, open_study
from tests.support.searches import CHEAP, start, write_table

PAGES = (
    *("/", "/leaderboard", "/leaderboard?state=all&sort=epochs&page=100", "/trial/0", "/compare"),
    *("/matters", "/data", "/api/status", "/api/leaderboard", "/leaderboard.csv"),
)
LATE = ("/matters/rates", "/matters/importances", "/data/rows", "/trial/0/mistakes", "/export.zip")
_opener = build_opener(ProxyHandler({}))


@contextmanager
def dashboard(db: Path) -> Iterator[tuple[psutil.Process, str]]:
    server = start("dashboard", "--db", db, "--port", 0)
    try:
        assert server.stdout
        (address,) = re.findall(r"http://\S+(?=/)", server.stdout.readline())
        yield psutil.Process(server.pid), address
    finally:
        server.terminate()
        server.communicate()


def timed(server: psutil.Process, url: str) -> tuple[float, float]:
    """The seconds until a URL has answered in full, and the CPU seconds that the server spent."""
    started, spent, waiting = time.perf_counter(), sum(server.cpu_times()[:4]), True
    while waiting:
        with _opener.open(url) as response:
            response.read()
            waiting = response.status == 202
    return time.perf_counter() - started, sum(server.cpu_times()[:4]) - spent


def search_while_polling(db: Path, options: list[str], environment: dict[str, str]) -> int:
    """Return the number of trials that failed."""
    search, polls = start("search", "--db", db, *options, **environment), 0
    with dashboard(db) as (server, site):
        while search.poll() is None:
            timed(server, site + PAGES[polls % 2])
            polls += 1
    trials = status(open_study(db))["trials"]
    print(f"{polls:,} requests, one after another, during a search: {trials}")
    return int(trials["failed"])


def time_pages(db: Path, poker: bool) -> None:
    started = time.perf_counter()
    with dashboard(db) as (server, site):
        timed(server, site)
        took, spent = time.perf_counter() - started, sum(server.cpu_times()[:2])
        print(f"From the command to the first page: {took:.2f} s ({spent:.2f} s of CPU)")
        print(f"{'':46}{'first':>8}{'median':>8}{'CPU':>8} ms")
        for path in PAGES + ("/hand?cards=AH-KH-QH-JH-10H",) * poker:
            walls, cpus = zip(*(timed(server, site + path) for _ in range(7)), strict=True)
            figures = walls[0], statistics.median(walls), statistics.mean(cpus)
            print(f"{path:46}" + "".join(f"{1000 * each:8.0f}" for each in figures))
        for path in LATE[: None if poker else -1] + ("/trial/0/rules",) * poker:
            print("{:46}{:6.1f} s ({:.1f} s of CPU)".format(path, *timed(server, site + path)))
        print(f"The server's memory: {server.memory_info().rss / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train")
    parser.add_argument("--test")
    parser.add_argument("--trials", type=int, default=10_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "fewest.db")
        if given.train:
            options = ["--train", given.train, "--test", given.test, "--trials", "4"]
        else:
            options = [*write_table(Path(folder, "table.csv")), "--trials", "100"]
        failed = search_while_polling(db, options, {} if given.train else CHEAP)
        name = open_study(db).name
        with Database(db, write=True) as database:
            database.write(lambda connection: multiply(connection, name, given.trials))
        print(f"On {sum(status(open_study(db))['trials'].values()):,} trials:")
        time_pages(db, poker=bool(given.train))
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
