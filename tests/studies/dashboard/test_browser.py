import zipfile
from urllib.parse import urlencode

import pytest

from studies.storage import Database
from tests.studies.dashboard.conftest import TABLE, Filler, poker, serving


def settle(page):
    """Wait for every chart and slow panel."""
    page.locator(".waiting, .chart:not(:has(.main-svg))").first.wait_for(state="detached")
    assert not page.locator("[data-panel] > .callout").all_inner_texts()


@pytest.mark.parametrize(
    ("study", "paths"),
    [
        ("poker", ["", "leaderboard", "trial/1", "trial/5", "compare", "matters", "data", "hand"]),
        ("empty", ["", "leaderboard", "compare", "matters", "hand"]),
        (TABLE, ["", "leaderboard", "trial/0", "data"]),
    ],
    ids=["full", "empty", "table"],
)
def test_each_page_loads_cleanly_and_fits_a_phone(page, site, study, paths):
    page.set_viewport_size({"width": 360, "height": 740})
    for path in paths:
        page.goto(f"{site}/{path}?{urlencode({'study': study})}")
        settle(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        if path == "trial/1":
            assert "called straight flush in 4 of 4 hands" in page.inner_text(".findings")
        if path == "trial/0":
            assert "<u>size</u>" in page.locator(".xtick").all_text_contents()


def test_a_chart_follows_the_theme_and_opens_a_trial(page, site):
    page.goto(site)
    settle(page)
    page.emulate_media(color_scheme="dark")
    star = page.locator(".point[style*='fill: rgb(245, 195, 67)']")
    star.scroll_into_view_if_needed()
    star.hover(force=True)
    page.get_by_text("Trial 1: 27-4").wait_for()
    star.click(force=True)
    page.wait_for_url("**/trial/1?study=poker")


def test_filter_sort_compare_and_switch_study(page, site):
    page.goto(f"{site}/leaderboard")
    page.select_option("[name=activation]", "abs")
    page.wait_for_url("**/leaderboard?study=poker&activation=abs")
    page.get_by_role("link", name="Test errors").click()
    page.wait_for_url("**activation=abs&sort=test_errors")
    assert page.locator(".board td:nth-child(3)").all_inner_texts() == ["7", "2"]
    for box in page.get_by_role("checkbox").all():
        box.check()
    page.get_by_role("button", name="Compare two").click()
    sizes = page.locator("tr.differs", has_text="Hidden neurons")
    assert sizes.inner_text().split()[-2:] == ["50", "40"]
    page.select_option("header select", "none")
    page.get_by_text("7 errors away").wait_for()


def test_quick_clicks_pick_a_hand(page, site):
    page.goto(f"{site}/hand")
    cards = [f"Take {rank}♠" for rank in ("10", "J", "Q", "K", "A")]
    page.evaluate(
        "all => all.forEach(c => document.querySelector(`[aria-label='${c}']`).click())", cards
    )
    page.wait_for_url("**cards=10S-JS-QS-KS-AS")
    assert page.locator(".verdict b").all_inner_texts() == ["straight flush", "royal flush"]
    page.locator(".felt").get_by_label("Put back J♠").click()
    page.get_by_text("Pick 1 more card.").wait_for()


def test_the_download_button_gives_a_tables_export(page, site):
    page.goto(f"{site}/?{urlencode({'study': TABLE})}")
    with page.expect_download() as download:
        page.get_by_text("Download export").click()
    assert download.value.suggested_filename == "fewest-trial-0-0-neurons.zip"
    with zipfile.ZipFile(download.value.path()) as archive:
        assert "submission/model.h" in archive.namelist()


def test_pages_update_live_and_keep_the_readers_place(page, tmp_path):
    with Database(db := tmp_path / "fewest.db", create=True) as database:
        filler = Filler(database, "strict", poker())
        with serving(db) as (_, site):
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
            page.get_by_label("Neurons to").press_sequentially("4")
            filler.trial(filler.network([10]))
            page.get_by_label("Compare trial 2").wait_for()
            assert page.locator("input:checked").input_value() == "1"
            assert page.locator(":focus").input_value() == "4"
            assert not page.problems
        page.get_by_text("server is not answering").wait_for()
        assert page.get_by_role("checkbox").count() == 3
        page.goto("about:blank")
        page.problems.clear()  # The browser logs each refused connection.
