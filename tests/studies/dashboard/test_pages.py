import csv
import html
import io
import json
import re
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from objectives.challenge import Challenge, Rows
from objectives.poker.hands import CLASSES
from objectives.rules import Rules
from studies.dashboard import display
from studies.dashboard.app import create_app
from studies.dashboard.pages import board
from studies.export import Submission
from studies.records import load_record
from studies.storage import Database, choose_study, open_study
from tests.studies.dashboard.conftest import MARKUP, TABLE, Filler, poker
from tests.support.networks import build_referee

PAGES = ("/", "/leaderboard", "/compare", "/matters", "/matters/rates", "/data", "/data/rows")


def get(client, path, status=200, **query):
    while (response := client.get(path, query_string=query or None)).status_code == 202:
        pass
    assert response.status_code == status, response.text
    return response


def words(client, path, status=200, **query):
    """A page's text, without its tags."""
    text = re.sub(r"<[^>]*>", " ", get(client, path, status, **query).text)
    return " ".join(html.unescape(text).split())


def traces(client, path, **query):
    """Each chart of a page, as its traces by name, and its layout."""
    figures = re.findall(r"data-figure='([^']*)'", get(client, path, **query).text)
    return [
        {trace.get("name"): trace for trace in figure["data"]} | {"layout": figure["layout"]}
        for figure in map(json.loads, figures)
    ]


def listed(client, **query):
    """The trials on the leaderboard's page, in order."""
    page = get(client, "/leaderboard", **query).text
    return [int(number) for number in re.findall(r'name="trial" value="(\d+)"', page)]


@pytest.mark.parametrize("study", ["poker", "empty", "none", TABLE])
def test_every_page_of_every_study_answers_with_names_as_text(client, study):
    trials = range({"poker": 9, "empty": 0, "none": 1, TABLE: 2}[study])
    for path in (*PAGES, *(f"/trial/{number}" for number in trials)):
        page = get(client, path, study=study, state="all").text
        assert not re.search(r"<b>\{\{|<b>49|<u>size|<i>up", page), path
    assert TABLE in words(client, "/", study=study)


def test_overview_shows_the_leader_its_rules_and_the_record(client):
    page = words(client, "/")
    record = load_record("strict").network.hidden_neurons
    assert "31 hidden neurons 27-4 gaussian-relu" in page
    assert "Errors on 311,875,200 ordered hands 480 3,118,752" in page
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


def test_a_table_shows_both_accuracies_and_no_poker(client):
    page = words(client, "/", study=TABLE)
    assert "0 hidden neurons no hidden layer" in page
    assert re.search("Cross-validated 97.50% 91.3.99.3 Held out 45.00% 25.8.65.8", page)
    assert "misses the 90% floor on the held-out rows" in page
    assert not re.search("hand|deck|record", page + words(client, "/trial/0", study=TABLE))
    get(client, "/hand", 404, study=TABLE)


def test_held_out_rows_score_only_a_tables_leader(client):
    assert "11 errors on 20 held-out rows" in words(client, "/trial/0/mistakes", study=TABLE)
    other = words(client, "/trial/1/mistakes", study=TABLE)
    assert "on 80 training rows" in other
    assert "20 held-out" not in other


@pytest.mark.parametrize(
    ("query", "trials"),
    [
        ({}, [1, 2, 7, 0]),
        ({"state": "all"}, [1, 2, 7, 0, 3, 5, 4, 6, 8]),
        ({"state": "pruned"}, [3, 5, 4]),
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
    assert "9 royal flush 3 0.00% · · · · · · · · 3 ·" in page
    assert "480 errors on 311,875,200" in page
    assert page.count("royal flush , called straight flush") == 3
    hands = re.findall(r"cards=([\w-]+)", get(client, "/trial/1/mistakes").text)
    ranks = [{card[:-1] for card in hand.split("-")} for hand in hands]
    assert ranks == [{"10", "J", "Q", "K", "A"}] * 3


def test_pass_rates_count_trials_that_kept_no_network(client):
    page = words(client, "/matters/rates")
    assert "abs 100% of 2 40 gaussian 100% of 1 31 relu 0% of 2" in page
    assert "tanh 0% of 1" in page
    assert "Hidden layers Passed Smallest 1 40% of 5 40" in page


def test_importances_leave_out_a_setting_that_never_varied(client):
    assert words(client, "/matters/importances") == "rate 100%"


def test_data_page_counts_classes_and_overlap(client):
    assert poker().test.checksum in words(client, "/data")
    page = words(client, "/data/rows")
    assert "royal flush 0 3" in page
    assert "2 0.20% of the test rows have the same inputs" in page
    assert "3 0.30% of the test rows hold a training row's cards" in page


def test_a_tables_first_rows_read_as_in_its_file(client):
    page = words(client, "/data/rows", study=TABLE)
    assert "Class <u>size</u> site <i>up</i> 0.5 a <i>up</i> 1.5 b" in page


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
    before, client = db.read_bytes(), create_app(open_study(db)).test_client()
    assert "awaits its audit" in words(client, "/")
    assert "no study on the augmented track" in words(client, "/leaderboard", track="augmented")
    with zipfile.ZipFile(io.BytesIO(get(client, "/export.zip", trial=0).data)) as archive:
        assert {"submission/model.py", "submission/model.keras"} <= set(archive.namelist())
        assert Submission.from_bytes(archive.read("submission/weights.npz")).deck_errors == 480
    assert (db.read_bytes(), list(tmp_path.iterdir())) == (before, [db])
    db.unlink()
    assert "cannot be opened" in words(client, "/", 503)


def test_a_wide_table_of_many_classes_is_thinned_and_says_so(tmp_path):
    rows = Rows(np.random.default_rng(0).random((300, 500), np.float32), np.arange(300) % 150)
    names = [tuple(f"{word} {i}" for i in range(n)) for word, n in (("in", 500), ("out", 150))]
    with Database(db := tmp_path / "fewest.db", create=True) as database:
        filler = Filler(database, "wide", Challenge("table", rows, rows, Rules(), *names, folds=2))
        filler.trial(filler.network([30]))
    client = create_app(open_study(db)).test_client()
    assert np.shape(traces(client, "/trial/0")[1][None]["z"]) == (30, 100)
    assert "100 strongest inputs" in words(client, "/trial/0")
    assert get(client, "/trial/0").text.count("<circle") == 3 * 24
    assert len(re.findall(r"out \d+ 2 0.00%", words(client, "/trial/0/mistakes"))) == 100
    assert re.search("50 largest classes .* 300 100% .* 470 more", words(client, "/data/rows"))


def test_postgresql_is_shown_without_its_password(postgres):
    with Database(url := postgres.new_database(), create=True) as database:
        filler = Filler(database, "strict", poker())
        for width in (9, 7, 8, 10):
            filler.trial(filler.network([width]))
        with Database(url) as reading:
            client = create_app(choose_study(reading)).test_client()
            assert listed(client, max_neurons=9, activation="relu") == [1, 2, 0]
            for path in (*PAGES, "/trial/1", "/trial/1/mistakes", "/matters/importances"):
                assert "pa55" not in get(client, path).text
