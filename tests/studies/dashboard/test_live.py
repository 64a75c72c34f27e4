"""In a browser, while the database changes."""

import os
import subprocess
import sys

import pytest

from studies.storage import Database
from tests.studies.dashboard.conftest import Filler, poker, serving, settle
from tests.support.databases import db  # noqa: F401  Each kind of database in turn.
from tests.support.searches import CHEAP, new_study

expect = pytest.importorskip("playwright.sync_api").expect


def test_it_starts_with_no_database_and_follows_searches(page, db):  # noqa: F811
    with serving(db) as (_, site):
        page.goto(site)
        page.get_by_text("Start a search in another terminal").wait_for()
        assert "pa55" not in page.content()
        new_study(db, "first")
        page.get_by_text("No network has been judged").wait_for()
        assert page.inner_text(".command").startswith("fewest search --study first --db")
        page.get_by_role("link", name="Leaderboard").press("Enter")
        page.get_by_label("Neurons from").press_sequentially("1")

        new_study(db, "second")
        options = ["--db", db, "--study", "second", "--workers", "1", "--sampler", "random"]
        command = [sys.executable, "-m", "studies.cli", "search", *options]
        slow = os.environ | CHEAP | {"CHEAP_SECONDS": "0.2"}
        with subprocess.Popen(command, env=slow, stdout=subprocess.DEVNULL) as search:
            try:
                menu = page.locator("header select")
                expect(menu.locator("option")).to_have_text(["first", "second (running)"])
                expect(menu).to_have_value("first")
                expect(page.get_by_label("Neurons from")).to_be_focused()
                menu.press("ArrowDown")
                page.get_by_label("Compare trial 2", exact=True).wait_for()
                expect(menu).to_be_focused()
            finally:
                search.terminate()
        expect(menu.locator("option")).to_have_text(["first", "second"])
        page.goto("about:blank")


def test_pages_update_live_and_keep_the_readers_place(page, tmp_path):
    with Database(path := tmp_path / "fewest.db", create=True) as database:
        filler = Filler(database, "strict", poker())
        with serving(path) as (_, site):
            page.set_viewport_size({"width": 1000, "height": 400})
            page.goto(site)
            filler.trial(filler.network([30]))
            page.get_by_text("passes with 30 hidden neurons").wait_for()
            settle(page)
            plot = page.locator(".nsewdrag").first
            plot.drag_to(plot, force=True, target_position={"x": 20, "y": 150}, steps=3)
            page.locator(".dragcover").wait_for(state="detached")
            place = "[scrollY, document.querySelector('.chart').layout.xaxis.range]"
            before = page.evaluate(place)
            filler.trial(filler.network([20]))
            page.locator(".chart").last.locator(".ytick", has_text="20").wait_for()
            assert page.evaluate(place) == before
            assert before[0] > 0 and 29 < before[1][0] < before[1][1] < 30.1
            plot.dblclick(force=True, position={"x": 150, "y": 150})
            page.locator(".xtick", has_text="20").first.wait_for()

            page.goto(f"{site}/leaderboard")
            page.get_by_label("Compare trial 1").check()
            page.get_by_label("Neurons to").press_sequentially("40")
            filler.trial(filler.network([10]))
            page.get_by_label("Compare trial 2").wait_for()
            expect(page.locator("input:checked")).to_have_value("1")
            assert page.locator(":focus").input_value() == "40"
            page.goto("about:blank")


def test_a_page_and_its_panels_recover_when_the_server_returns(page, tmp_path):
    with Database(path := tmp_path / "fewest.db", create=True) as database:
        Filler(database, "strict", poker())
    held = []
    with serving(path) as (_, site):
        page.route("**/data/rows*", lambda route: held.append(route), times=1)
        with page.expect_request("**/data/rows*"):
            page.goto(f"{site}/data")
    page.locator("#trouble", has_text="server is not answering").wait_for()
    held[0].continue_()
    page.locator("[data-panel] > .callout").wait_for()
    with serving(path, "--port", site.rpartition(":")[2]):
        page.get_by_text("Class distribution").wait_for()
        assert page.locator("#trouble").is_hidden()
        page.goto("about:blank")
    page.problems.clear()  # The browser logs each refused connection.
