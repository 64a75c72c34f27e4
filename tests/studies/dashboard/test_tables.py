"""The pages of a user's own table."""

import io
import re
import zipfile
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from objectives.challenge import Challenge, Rows
from objectives.rules import Rules
from search.method.progress import Progress
from studies.dashboard.app import create_app
from studies.export import Submission
from studies.storage import Database
from tests.studies.dashboard.conftest import TABLE, Filler, table
from tests.studies.dashboard.reading import get, listed, traces, words


@pytest.fixture(scope="module")
def challenge(tmp_path_factory):
    return table(tmp_path_factory.mktemp("table"))


@pytest.fixture
def fresh(tmp_path):
    """Start a study of a challenge, as (its filler, a client)."""
    with Database(db := tmp_path / "fewest.db", create=True) as database:
        yield lambda challenge: (Filler(database, "own", challenge), create_app(db).test_client())


def test_no_page_has_a_poker_word(client):
    paths = ["/", "/leaderboard", "/leaderboard.csv", "/compare", "/matters", "/matters/rates"]
    for path in (*paths, "/data", "/data/rows", "/trial/0", "/trial/2", "/trial/0/mistakes"):
        page = words(client, path, study=TABLE, state="all")
        assert not re.findall("(?i)hand|deck|record\\b|track|strict|template|audit|card", page), (
            path
        )
    get(client, "/hand", 404, study=TABLE)


def test_the_overview_has_both_accuracies_the_verdict_and_the_reference(client):
    page = words(client, "/", study=TABLE)
    assert "0 hidden neurons no hidden layer" in page
    assert re.search(r"Cross-validated 97.\d+% .* Held out 4\d.\d+%", page)
    assert re.search("Missed: .* clearly under the 90% floor", page)
    assert "Tree 100% Forest 100% Folds and held-out rows drawn at random" in page
    assert "Protected classes 2 of 2, each keeping 50% recall" in page
    assert re.search("Still improving|No longer improving|smallest passing network so far", page)


@pytest.mark.parametrize(
    ("floor", "verdict"), [(40, "met"), (50, "within the uncertainty"), (90, "missed")]
)
def test_one_verdict_takes_the_place_of_passed(fresh, challenge, floor, verdict):
    rules = replace(challenge.rules, floor=Fraction(floor, 100))
    filler, client = fresh(replace(challenge, rules=rules))
    filler.trial(filler.network([], scale=0), confirm=True)
    filler.trial(state="pruned")
    for path in ("/", "/leaderboard", "/trial/0", "/compare"):
        pills = re.findall(r'class="pill \w+" title[^>]*>([^<]*)', get(client, path).text)
        assert pills == [verdict], path
    assert f"{verdict.capitalize()}: " in words(client, "/")


def test_the_curve_is_drawn_with_the_floor_a_tree_and_a_linear_model(client, challenge):
    curve, rows = traces(client, "/", study=TABLE)[0], len(challenge.train)
    assert curve["Best of each size"]["x"] == [0, 4]
    assert curve["Best of each size"]["y"] == [1 - 2 / rows, 1 - 1 / rows]
    levels = {line["name"].split()[0]: line["y0"] for line in curve["layout"]["shapes"]}
    assert levels == {"90%": 0.9, "Tree": 1, "Linear": challenge.reference.linear}


def test_a_floor_out_of_reach_gives_the_best_in_percent_and_its_export(fresh, challenge):
    filler, client = fresh(challenge)
    for width, errors in ((2, 30), (5, 16), (9, 20)):
        filler.trial(filler.network([width]), errors, state="pruned")
    reached = 1 - 16 / len(challenge.train)
    page = get(client, "/").text
    assert f"trial 1 , reaches {reached:.2%} with 5 hidden neurons, under the 90%" in words(
        client, "/"
    )
    (link,) = re.findall(r'href="([^"]*)"[^>]*>Download the best found', page)
    with zipfile.ZipFile(io.BytesIO(get(client, link.replace("&amp;", "&")).data)) as archive:
        exported = Submission.from_bytes(archive.read("submission/weights.npz"))
    assert exported.network.layers == [5]
    assert reached - 0.001 < exported.spec.rules.floor <= reached + 1e-9


def test_a_hopeless_trial_shows_its_folds_against_the_floor(client):
    folds = traces(client, "/trial/2", study=TABLE)[0]
    assert (folds["One fold"]["x"], folds["One fold"]["y"]) == ([40, 40], [0.5, 0.625])
    assert (folds["Mean"]["y"], folds["layout"]["shapes"][0]["y0"]) == ([0.5625], 0.9)


def test_recall_is_shown_by_class_and_the_weakest_beside_each_accuracy(client, challenge):
    weak, strong = challenge.classes
    page = words(client, "/trial/1", study=TABLE)
    assert f"must keep 50%. {weak} 87.5% {strong} 100.0%" in page
    for path in ("/", "/leaderboard", "/compare"):
        assert re.search(f"Weakest class .*87.5% {weak}", words(client, path, study=TABLE))


def test_wrong_rows_are_shown_and_held_out_ones_only_for_a_leader(client, challenge):
    page = words(client, "/trial/0/mistakes", study=TABLE)
    assert "Sample mistakes, from the held-out rows Class Called <u>size</u> site" in page
    assert len(re.findall(r"down <i>up</i> [3-6].5 [ab]", page)) == 8
    other = words(client, "/trial/1/mistakes", study=TABLE)
    assert f"on {len(challenge.train)} training rows" in other
    assert "from the held-out" not in other


def test_a_confusion_matrix_names_its_columns_by_class(fresh):
    rows = Rows(np.zeros((60, 1), np.float32), np.arange(60) % 6)
    filler, client = fresh(
        Challenge("table", rows, rows, Rules(), ("x",), tuple("345678"), folds=2)
    )
    filler.trial(filler.network([2]))
    assert "Recall 3 4 5 6 7 8 3 10 100% 10" in words(client, "/trial/0/mistakes")


def test_the_arrow_follows_the_accuracies_on_show(client):
    for order, arrow, trials in (("asc", "descending", [1, 0]), ("desc", "ascending", [0, 1])):
        query = {"study": TABLE, "sort": "validation_errors", "order": order}
        assert listed(client, **query) == trials  # Trial 1 is the more accurate.
        assert f'aria-sort="{arrow}"' in get(client, "/leaderboard", **query).text


def test_every_view_follows_the_cost(fresh, challenge):
    filler, client = fresh(replace(challenge, rules=replace(challenge.rules, cost="weights")))
    sparse = filler.network([6])
    sparse.weights[0][:, 2:] = sparse.weights[1][2:] = 0
    filler.trial(filler.network([3]), 1, confirm=True)
    filler.trial(sparse, 2, confirm=True)
    assert "Smallest passing network 8 weights 6 relu" in words(client, "/")
    assert re.search(
        "Fewest weights first.* Trial Weights .* 1 1 8 ", words(client, "/leaderboard")
    )
    curve, time = traces(client, "/")
    assert (curve["Best of each size"]["x"], time["This study"]["y"]) == ([8, 12], [12, 8, 8])
    assert curve["layout"]["xaxis"]["title"]["text"] == "Weights"


def test_first_rows_read_as_in_the_file(client):
    page = words(client, "/data/rows", study=TABLE)
    assert re.search(
        r"Class <u>size</u> site (<i>up</i> [0-2].5 [ab] |down [3-6].5 [ab] ){8}", page
    )


def test_a_wide_table_of_many_classes_is_thinned_and_says_so(tmp_path):
    rows = Rows(np.random.default_rng(0).random((300, 500), np.float32), np.arange(300) % 150)
    names = [tuple(f"{word} {i}" for i in range(n)) for word, n in (("in", 500), ("out", 150))]
    with Database(db := tmp_path / "fewest.db", create=True) as database:
        filler = Filler(database, "wide", Challenge("table", rows, rows, Rules(), *names, folds=2))
        filler.trial(filler.network([30]))
    client = create_app(db).test_client()
    assert np.shape(traces(client, "/trial/0")[1][None]["z"]) == (30, 100)
    assert "100 strongest inputs" in words(client, "/trial/0")
    assert get(client, "/trial/0").text.count("<circle") == 3 * 24
    assert len(re.findall(r"out \d+ 2 0.00%", words(client, "/trial/0/mistakes"))) == 100
    assert re.search("50 largest classes .* 300 100% .* 470 more", words(client, "/data/rows"))


def test_the_curves_of_several_folds_are_never_joined(fresh, challenge):
    filler, client = fresh(challenge)
    log = filler.writer.start_trial()
    for epoch in (10, 20, 10, 20, 30):  # As format 1 stored two folds that took turns.
        log.observe(Progress(epoch, (4,), 1 / epoch))
    filler.writer.finish(log, "pruned", "hopeless")
    assert traces(client, "/trial/0")[0]["Trial 0"]["mode"] == "markers"
