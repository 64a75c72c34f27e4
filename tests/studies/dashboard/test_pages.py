import csv
import gzip
import html
import io
import re
import shlex
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from objectives.network import Block
from objectives.poker.hands import CLASSES
from studies.dashboard import display
from studies.dashboard.app import create_app
from studies.dashboard.pages import board
from studies.export import Submission
from studies.records import load_record
from studies.storage import Database, list_studies
from tests.studies.dashboard.conftest import MARKUP, TABLE, Filler, poker, table
from tests.studies.dashboard.reading import get, listed, traces, words
from tests.support.networks import build_referee

PAGES = ("/", "/leaderboard", "/compare", "/matters", "/matters/rates", "/data", "/data/rows")


@pytest.mark.parametrize("study", ["poker", "empty", "none", TABLE])
def test_every_page_of_every_study_answers_with_names_as_text(client, study):
    trials = range({"poker": 9, "empty": 0, "none": 1, TABLE: 3}[study])
    for path in (*PAGES, *(f"/trial/{number}" for number in trials)):
        page = get(client, path, study=study, state="all").text
        assert not re.search(r"<b>\{\{|<b>49|<u>size|<i>up", page), path
    assert TABLE in words(client, "/", study=study)


def test_overview_shows_the_leader_its_rules_and_the_record(client):
    page = words(client, "/")
    record = load_record("strict").network.hidden_neurons
    assert "31 hidden neurons 27-4 gaussian-relu" in page
    assert "Errors on 311,875,200 ordered hands 480 ≤ 3,118,752" in page
    assert f"strict record: {record} neurons" in page
    assert f"{31 - record} to go" in page
    assert "1 running 4 passed 3 pruned 1 failed" in page


def test_overview_without_a_pass_says_how_close_it_is(client):
    assert "None yet The closest is 7 errors away" in words(client, "/", study="none")
    assert "No network has been judged" in words(client, "/", study="empty")


def test_charts_place_each_network_the_floor_and_the_baselines(client):
    errors, time = traces(client, "/")
    assert (errors["Leader"]["x"], errors["Leader"]["y"]) == ([31], [3])
    assert (errors["Fails"]["x"], errors["Fails"]["y"]) == ([12], [900])
    assert (errors["Baseline"]["x"], errors["Baseline"]["y"]) == ([16], [424])
    assert errors["layout"]["shapes"][0]["y0"] == 10
    axis = errors["layout"]["yaxis"]
    flawless = errors["Passes"]["y"][errors["Passes"]["x"].index(50)]
    assert (axis["type"], axis["ticktext"][axis["tickvals"].index(flawless)]) == ("log", "0")
    assert time["This study"]["y"] == [1600, 31, 31]
    assert "model1" not in words(client, "/leaderboard", state="all")


@pytest.mark.parametrize(
    ("query", "trials"),
    [
        ({}, [1, 2, 7, 0]),
        ({"state": "all"}, [1, 2, 7, 0, 3, 5, 4, 6, 8]),
        ({"state": "pruned"}, [3, 5, 4]),
        ({"state": "pruned", "activation": "tanh"}, [4]),
        ({"state": "pruned", "activation": "relu"}, [3, 5]),
        ({"state": "pruned", "depth": 1, "min_neurons": 13}, [4]),
        ({"depth": 8}, [0]),
        ({"activation": "abs", "depth": ""}, [2, 7]),
        ({"min_neurons": 40, "max_neurons": " 49 "}, [2]),
        ({"sort": "test_errors"}, [7, 0, 2, 1]),
        ({"sort": "trial", "order": "desc"}, [7, 2, 1, 0]),
        ({"track": "augmented", "state": "all"}, [0]),
    ],
)
def test_the_page_the_csv_and_the_json_filter_and_sort_alike(client, query, trials):
    assert listed(client, **query) == trials
    assert [row["trial"] for row in get(client, "/api/leaderboard", **query).json] == trials
    link = re.search(r'href="(/leaderboard.csv[^"]*)', get(client, "/leaderboard", **query).text)
    rows = csv.DictReader(io.StringIO(get(client, html.unescape(link[1])).text))
    assert [int(row["trial"]) for row in rows] == trials


def test_paging_covers_each_trial_once(client, monkeypatch):
    everything = listed(client, state="all")
    monkeypatch.setattr(board, "PAGE_SIZE", 4)
    pages = [listed(client, state="all", page=page) for page in (1, 2, 3, 99)]
    assert pages == [everything[:4], everything[4:8], everything[8:], everything[8:]]
    first = get(client, "/leaderboard", state="all", trial=2).text
    (following,) = re.findall(r'href="([^"]*)"[^>]*>Next', first)
    assert "/compare?study=poker&amp;trial=2" in get(client, html.unescape(following)).text


def test_a_name_is_no_formula_in_the_csv(client):
    rows = csv.DictReader(io.StringIO(get(client, "/leaderboard.csv", study=TABLE).text))
    assert next(rows)["study"] == f"'{TABLE}"


def test_the_json_is_what_the_commands_print(client, db, fewest):
    printed = fewest("leaderboard", "--db", db, "--json").stdout
    assert get(client, "/api/leaderboard").text == printed
    printed = fewest("status", "--db", db, "--study", TABLE, "--json").stdout
    assert get(client, "/api/status", study=TABLE).text == printed


def test_trial_page_marks_removals_and_says_why_it_ended(client):
    curve, weights = traces(client, "/trial/1")
    assert curve["Removal"]["x"] == [50, 150]
    assert curve["Removal"]["y"] == [1 / 25, 1 / 225]
    assert (curve["Growth"]["x"], curve["Period"]["x"]) == ([120], [130])
    assert curve["Period"]["hovertext"] == ["Epoch 130: gave neurons a period"]
    assert np.shape(weights[None]["z"]) == (27, 10)
    assert weights[None]["z"][0] == [0, 1, 0, -1, 0, 0, 0, 0, 0, 0]
    assert "--train c.data" in words(client, "/trial/1")
    assert f"Why it was pruned: hopeless {MARKUP}" in words(client, "/trial/4")
    assert "Diverged, and never ranked" in words(client, "/trial/5")
    assert "export.zip" not in get(client, "/trial/3").text
    get(client, "/export.zip", 404, trial=3)


def test_mistakes_are_counted_and_drawn_as_cards(client):
    page = words(client, "/trial/1/mistakes")
    assert "3 errors on 1,000 test rows" in page
    assert "royal flush 3 0.00% · · · · · · · · 3 ·" in page
    assert "480 errors on 311,875,200" in page
    assert page.count("royal flush , called straight flush") == 3
    hands = re.findall(r"cards=([\w-]+)", get(client, "/trial/1/mistakes").text)
    ranks = [{card[:-1] for card in hand.split("-")} for hand in hands]
    assert ranks == [{"10", "J", "Q", "K", "A"}] * 3


def test_pass_rates_count_trials_that_kept_no_network(client):
    page = words(client, "/matters/rates")
    assert "abs 2 of 2 40 gaussian 1 of 1 31 relu 0 of 2" in page
    assert "tanh 0 of 1" in page
    assert "Hidden layers Passed Smallest 1 2 of 5 40" in page


def test_what_matters_waits_for_evidence_and_then_names_the_good_values(client, tmp_path):
    assert "Too few trials to tell: among 7 trials" in words(client, "/matters/importances")
    with Database(db := tmp_path / "fewest.db", create=True) as database:
        filler = Filler(database, "strict", poker())
        for number in range(20):
            activation, state = (("abs", "passed"), ("relu", "pruned"))[number % 2]
            filler.trial(filler.network([9], activation), 50 * (number % 2), state=state)
    page = words(create_app(db).test_client(), "/matters/importances")
    assert page.startswith("Activation of layer 1: abs did best")
    assert "abs 76% 10 of 10 9 relu 24% 0 of 10" in page
    assert page.count("did best") == 1


def test_a_pruned_trial_is_compared_setting_by_setting(client):
    page = get(client, "/compare", trial=[2, 4]).text
    differing = re.findall(r'class="differs"><td>([^<]*)', page.partition("Sampled settings")[2])
    assert differing == ["Seed", "Learning rate", "Activation of layer 1"]
    assert "Layers 40 abs began as 40 tanh" in words(client, "/compare", trial=[2, 4])
    assert "Starting layers 40 50" in words(client, "/compare", trial=[2, 7])


def test_another_track_is_never_a_table(tmp_path):
    with Database(db := tmp_path / "fewest.db", create=True) as database:
        own = Filler(database, "table", table(tmp_path))
        own.trial(own.network([3]))
        Filler(database, "augmented", poker(), "augmented")
    client = create_app(db).test_client()
    assert "no study on the strict track" in words(client, "/leaderboard", track="strict")
    assert get(client, "/api/leaderboard", track="strict").json == []


def test_the_advice_to_resume_names_this_study_and_its_database(client, db):
    (advice,) = re.findall(r'<pre class="command">(.*)</pre>', get(client, "/", study=TABLE).text)
    assert shlex.split(html.unescape(advice))[1:] == ["search", "--study", TABLE, "--db", str(db)]


@pytest.mark.parametrize(
    ("track", "space", "record"),
    [
        ("augmented", {}, "augmented"),
        ("strict", {"shortcuts": False}, "layered"),
        ("augmented", {"activations": ("relu",)}, "relu"),
    ],
)
def test_the_record_to_beat_had_the_same_means(tmp_path, track, space, record):
    with Database(db := tmp_path / "fewest.db", create=True) as database:
        Filler(database, "study", poker(), track, **space)
    assert f"Shipped {record} record" in words(create_app(db).test_client(), "/")


def test_a_mixed_layer_and_a_shortcut_show_wherever_the_shape_does(tmp_path, random_network):
    mixed = (Block("periodic", 10, 6.25), Block("gaussian", 1))
    network = random_network([11], [mixed], shortcut=True)
    network.shortcut[::2] = 0
    with Database(db := tmp_path / "fewest.db", create=True) as database:
        filler = Filler(database, "strict", poker())
        filler.trial(network)
        filler.trial(filler.network([12]))
    client = create_app(db).test_client()
    for path in ("/leaderboard", "/compare", "/trial/0"):
        assert "11 + shortcut periodic+gaussian" in words(client, path)
    assert "11 periodic+gaussian + shortcut" in traces(client, "/")[0]["Passes"]["hovertext"][0]
    assert listed(client, activation="periodic") == listed(client, activation="gaussian") == [0]
    page = words(client, "/trial/0")
    assert re.search("P = 6.25.* shortcut from 5 inputs .* 11 10 periodic 1 gaussian", page)


def test_a_format_1_database_shows_on_every_page(tmp_path):
    stored = Path(__file__).parents[1] / "storage" / "format1.db.gz"
    (db := tmp_path / "fewest.db").write_bytes(gzip.decompress(stored.read_bytes()))
    client = create_app(db).test_client()
    for study in list_studies(Database(db)):
        for path in (*PAGES, "/trial/0", "/matters/importances"):
            get(client, path, study=study.name)
        assert "Hidden layers Passed" in words(client, "/matters/rates", study=study.name)


def test_data_page_counts_classes_and_overlap(client):
    assert poker().test.checksum in words(client, "/data")
    page = words(client, "/data/rows")
    assert "royal flush 0 3" in page
    assert "trains on 112 of the 114 training rows" in page
    assert "2 0.20% of the test rows have the same inputs" in page
    assert "3 0.30% of the test rows hold a training row's cards" in page


@pytest.mark.parametrize("kind", CLASSES)
def test_a_dealt_hand_is_of_the_class_asked_for(client, kind):
    page = words(client, get(client, "/hand", 302, deal=kind).location)
    assert f"Network {kind.replace('royal', 'straight')} Truth {kind}" in page


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/?study=other", 404, "no study named 'other'"),
        ("/trial/99999999999999999999", 404, "has no trial"),
        ("/leaderboard?depth=two", 400, "depth must be a whole number"),
        ("/leaderboard?sort=luck", 400, "sort must be one of"),
        ("/compare?trial=1&trial=2&trial=3", 400, "two trials"),
        ("/hand?cards=AH-AH", 400, "five different cards"),
        ("/hand?cards=1X", 400, "five different cards"),
        ("/api/leaderboard?top=-1", 400, '{"error":"top must be'),
    ],
)
def test_a_bad_url_names_its_fault(client, path, status, cause):
    assert cause in words(client, path, status)


@given(
    st.sampled_from(["/leaderboard", "/leaderboard.csv", "/compare", "/hand"]),
    st.dictionaries(
        st.sampled_from(["trial", "page", "top", "depth", "cards", "sort", "endpoint", "_anchor"]),
        st.text(max_size=4) | st.integers(0, 10**10).map(str),
        max_size=2,
    ),
)
def test_no_query_breaks_a_page(client, path, query):
    assert client.get(path, query_string=query).status_code in (200, 400, 404)


@given(st.integers(1, 10**9), st.integers(0, 3))
def test_an_error_never_rounds_to_a_perfect_score(rows, digits):
    assert float(display.percent(1 - 1 / rows, digits)[:-1]) < 100


def test_the_zip_is_audited_without_writing_to_the_database(tmp_path):
    with Database(db := tmp_path / "fewest.db", create=True) as database:
        filler = Filler(database, "strict", poker())
        filler.trial(build_referee(royal=False), 3)
    before, client = db.read_bytes(), create_app(db).test_client()
    assert "awaits its audit" in words(client, "/trial/0")
    assert "no study on the augmented track" in words(client, "/leaderboard", track="augmented")
    with zipfile.ZipFile(io.BytesIO(get(client, "/export.zip", trial=0).data)) as archive:
        assert {"submission/model.py", "submission/model.keras"} <= set(archive.namelist())
        assert Submission.from_bytes(archive.read("submission/weights.npz")).deck_errors == 480
    assert re.search("Trial 0 met .* ordered hands 480", words(client, "/trial/0"))
    assert (db.read_bytes(), list(tmp_path.iterdir())) == (before, [db])


def test_a_network_that_fails_its_audit_is_not_downloaded_and_the_page_says_why(tmp_path):
    with Database(db := tmp_path / "fewest.db", create=True) as database:
        filler = Filler(database, "strict", poker())
        filler.trial(filler.network([], scale=0))  # It calls every hand nothing.
    client, errors = create_app(db).test_client(), "155,570,400"
    assert "Trial 0 passed" in words(client, "/trial/0")
    assert f"hands: {errors}, where at most 3,118,752" in words(client, "/export.zip", 409, trial=0)
    for path in ("/trial/0", "/leaderboard"):
        assert re.search(f"missed .* {errors}|{errors} .* missed", words(client, path))
    assert "passes with" not in words(client, "/")


def test_postgresql_is_shown_without_its_password(postgres):
    with Database(url := postgres.new_database(), create=True) as database:
        filler = Filler(database, "strict", poker())
        for width in (9, 7, 8, 10):
            filler.trial(filler.network([width]))
    client = create_app(url).test_client()
    assert listed(client, max_neurons=9, activation="relu") == [1, 2, 0]
    for path in (*PAGES, "/trial/1", "/trial/1/mistakes", "/matters/importances"):
        assert "pa55" not in get(client, path).text
