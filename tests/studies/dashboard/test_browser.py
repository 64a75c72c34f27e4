import re
from urllib.parse import urlencode

import pytest

from studies.storage import Database
from tests.studies.dashboard.conftest import TABLE, Filler, serving, settle, table


@pytest.mark.parametrize(
    ("study", "paths"),
    [
        ("poker", ["", "leaderboard", "trial/1", "trial/5", "compare", "matters", "data", "hand"]),
        ("empty", ["", "leaderboard", "compare", "matters", "hand"]),
        (TABLE, ["", "leaderboard", "trial/0", "trial/1", "trial/2", "compare", "data"]),
    ],
    ids=["full", "empty", "table"],
)
def test_each_page_loads_cleanly_and_fits_a_phone(page, site, study, paths):
    page.set_viewport_size({"width": 390, "height": 740})
    for path in paths:
        page.goto(f"{site}/{path}?{urlencode({'study': study})}")
        settle(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
        if (study, path) == ("poker", "trial/1"):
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


def test_a_download_that_misses_its_floor_says_so_and_verifies_as_a_zip(page, tmp_path, fewest):
    with Database(db := tmp_path / "fewest.db", create=True) as database:
        filler = Filler(database, "own", table(tmp_path))
        filler.trial(filler.network([], scale=0))
    with serving(db) as (_, site):
        page.goto(f"{site}/trial/0")
        assert page.inner_text("h1") == "Trial 0 passed"
        with page.expect_download() as download:
            page.get_by_text("Download export").press("Enter")
        assert page.inner_text("h1") == "Trial 0 missed"
        assert re.match(
            r"Missed: 4\d.\d\d% on the held-out rows", page.inner_text(".hero .callout")
        )
        assert download.value.suggested_filename == "fewest-trial-0-0-neurons.zip"
        download.value.save_as(archive := tmp_path / "export.zip")
        page.goto("about:blank")
    result = fewest("verify", archive, "--train", tmp_path / "table.csv", check=False)
    assert (result.returncode, "held-out rows" in result.stdout) == (1, True)
