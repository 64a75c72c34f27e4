import json
import os
import socket
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from werkzeug.test import Client

from studies.dashboard.app import create_app
from studies.results.status import status
from tests.studies.dashboard.conftest import serving
from tests.support.searches import CHEAP, new_study

fetch = build_opener(ProxyHandler({})).open


def test_a_missing_database_is_awaited_and_not_made(tmp_path):
    client = create_app(path := tmp_path / "fewest.db").test_client()
    assert f"fewest search --db {path}" in client.get("/leaderboard").text
    assert "holds no study yet" in client.get("/api/status").json["error"]
    assert not list(tmp_path.iterdir())
    for name in ("first", "made anew"):
        new_study(path, name)
        assert client.get("/api/status").json["study"] == name
        path.unlink()
        client.get("/")
        assert "No study yet" in client.get("/").text


def test_the_first_leader_may_arrive_while_the_overview_is_read(db, monkeypatch):
    def just_before(study):
        report = status(study)
        assert report["leader"]
        return report | {"leader": None, "since_improvement_s": None}

    monkeypatch.setattr("studies.dashboard.pages.overview.status", just_before)
    assert create_app(db, "poker").test_client().get("/").status_code == 200


def test_a_wrong_file_or_study_is_refused_at_once(fewest, db, tmp_path):
    (other := tmp_path / "notes.txt").write_text("Not a database.")
    for options, cause in (
        (["--db", other], "is not a Fewest database"),
        (["--db", db, "--study", "pokr"], "has no study named 'pokr'"),
    ):
        result = fewest("dashboard", *options, check=False)
        assert (result.returncode, cause in result.stderr) == (1, True)


def test_a_busy_port_is_named(fewest, db):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = fewest("dashboard", "--db", db, "--port", port, check=False)
    assert result.returncode == 1
    assert result.stderr == f"Error: port {port} is in use; choose another with --port\n"


@pytest.mark.parametrize(
    ("bound", "asked", "status"),
    [
        ("127.0.0.1", "localhost:9000", 200),
        ("127.0.0.1", "127.0.0.1:8050", 200),
        ("127.0.0.1", "[::1]:8050", 200),
        ("127.0.0.1", "example.test", 400),
        ("127.0.0.1", "localhost.example.test", 400),
        ("127.0.0.1", "192.0.2.1", 400),
        ("0.0.0.0", "192.0.2.1:8050", 200),
        ("0.0.0.0", "example.test", 400),
        ("Lab.test", "lab.test:8050", 200),
    ],
)
def test_only_its_own_names_are_answered(db, bound, asked, status):
    client = Client(create_app(db, host=bound), use_cookies=False)
    for path in ("/api/status", "/data", "/nowhere"):
        response = client.get(path, environ_overrides={"HTTP_HOST": asked})
        assert response.status_code == (404 if (path, status) == ("/nowhere", 200) else status)
        assert ("poker" in response.text) == (status == 200)


def test_nothing_but_reading_is_routed(client):
    methods = {
        method for rule in client.application.url_map.iter_rules() for method in rule.methods
    }
    assert methods == {"GET", "HEAD", "OPTIONS"}


def test_polling_a_search_fails_no_trial_and_loads_no_tensorflow(tmp_path):
    new_study(db := tmp_path / "fewest.db")
    options = ["--db", db, "--workers", "2", "--trials", "24", "--sampler", "random"]
    command = [sys.executable, "-m", "studies.cli", "search", "--study", "table", *options]
    with serving(db) as (server, site):
        with subprocess.Popen(command, env=os.environ | CHEAP, stdout=subprocess.DEVNULL) as search:
            while search.poll() is None:
                for path in ("/", "/leaderboard?state=all", "/compare", "/api/status"):
                    fetch(site + path).close()
        assert search.returncode == 0
        with fetch(f"{site}/api/status") as response:
            assert response.headers["Server"] == "waitress"
            trials = json.load(response)["trials"]
        assert trials == {"running": 0, "passed": 18, "pruned": 6, "failed": 0}
        process = psutil.Process(server.pid)
        assert {each.laddr.ip for each in process.net_connections()} == {"127.0.0.1"}
        if psutil.LINUX:
            libraries = " ".join(each.path for each in process.memory_maps())
            assert ("numpy" in libraries, "tensorflow" in libraries) == (True, False)


def test_optuna_dashboard_opens_our_database(db, tmp_path, fewest):
    optuna_dashboard = pytest.importorskip("optuna_dashboard")
    fewest("backup", copy := tmp_path / "copy.db", "--db", db)
    client = Client(optuna_dashboard.wsgi(f"sqlite:///{copy}"))
    studies = client.get("/api/studies").json["study_summaries"]
    (number,) = [each["study_id"] for each in studies if each["study_name"] == "poker"]
    study = client.get(f"/api/studies/{number}").json
    assert [trial["number"] for trial in study["best_trials"]] == [1]
    assert " ".join(trial["state"] for trial in study["trials"]) == (
        "Complete Complete Complete Pruned Pruned Pruned Fail Complete Running"
    )
