"""In a browser, a page's controls must always say what the page shows."""

import csv
from urllib.parse import urlencode

import pytest

from tests.studies.dashboard.conftest import TABLE

expect = pytest.importorskip("playwright.sync_api").expect


def shows(page, trials):
    expect(page.locator(".board td:nth-child(3)")).to_have_text([*map(str, trials)])


def test_typed_filters_update_in_place_and_keep_the_focus(page, site):
    page.goto(f"{site}/leaderboard")
    page.evaluate("window.same = true")
    page.get_by_label("Neurons from").focus()
    page.keyboard.type("32")
    page.keyboard.press("Tab")
    page.keyboard.type("49")
    page.keyboard.press("Enter")
    page.wait_for_url("**/leaderboard?study=poker&min_neurons=32&max_neurons=49")
    shows(page, [2])
    assert page.evaluate("[same, document.activeElement.name, document.activeElement.value]") == [
        *(True, "max_neurons", "49")
    ]


def test_the_csv_has_a_filter_that_was_only_just_typed(page, site):
    page.goto(f"{site}/leaderboard")
    page.get_by_label("Neurons to").focus()
    with page.expect_download() as download:
        # In one go, so that the click comes before any answer from the server.
        page.evaluate("""() => {
            document.execCommand("insertText", false, "45");
            document.querySelector("[href^='/leaderboard.csv']").click();
        }""")
    rows = csv.DictReader(download.value.path().read_text().splitlines())
    assert [row["trial"] for row in rows] == ["1", "2"]
    shows(page, [1, 2])


def test_a_filter_that_is_no_number_dims_the_rows_and_downloads_nothing(page, site):
    page.goto(f"{site}/leaderboard")
    page.get_by_label("Neurons to").press_sequentially("-3")
    expect(page.locator(".board")).to_have_css("opacity", "0.2")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.get_by_text("Download CSV").click()
    expect(page.get_by_label("Neurons to")).to_be_focused()
    assert not [url for url in asked if ".csv" in url]


def test_ticks_outlast_a_filter_and_a_sort_by_keyboard(page, site):
    page.goto(f"{site}/leaderboard")
    page.get_by_label("Compare trial 0").press("Space")
    page.get_by_label("Activation").focus()
    page.keyboard.type("abs")
    shows(page, [2, 7])
    expect(page.get_by_label("Activation")).to_be_focused()
    page.get_by_role("link", name="Test errors").press("Enter")
    shows(page, [7, 2])
    page.get_by_label("Compare trial 7").press("Space")
    page.get_by_text("Compare two").press("Enter")
    page.wait_for_url("**/compare?study=poker&trial=0&trial=7")
    sizes = page.locator("tr.differs", has_text="Hidden neurons")
    assert sizes.inner_text().split()[-2:] == ["1,600", "50"]


def test_a_third_tick_replaces_the_first(page, site):
    page.goto(f"{site}/leaderboard")
    for trial in (7, 0, 2):
        page.get_by_label(f"Compare trial {trial}").check()
    page.get_by_text("Ticked: 0 and 2").wait_for()
    expect(page.get_by_label("Compare trial 7")).not_to_be_checked()


def test_back_undoes_a_study_a_filter_and_a_rival(page, site):
    page.goto(f"{site}/leaderboard")
    page.get_by_label("Neurons to").press_sequentially("45")
    shows(page, [1, 2])
    page.select_option("header select", TABLE)
    shows(page, [0, 1])
    expect(page.get_by_label("Neurons to")).to_have_value("")
    page.evaluate("history.back()")
    shows(page, [1, 2])
    expect(page.locator("header select")).to_have_value("poker")
    expect(page.get_by_label("Neurons to")).to_have_value("45")
    page.evaluate("history.back()")
    shows(page, [1, 2, 7, 0])
    expect(page.get_by_label("Neurons to")).to_have_value("")

    page.goto(f"{site}/compare")
    page.get_by_label("Against", exact=True).fill("70")
    page.get_by_text("no such pair as trials 1 and 70").wait_for()
    page.keyboard.press("Backspace")
    page.get_by_text("Trial 7's network").wait_for()
    page.evaluate("history.back()")
    page.get_by_text("Trial 2's network").wait_for()
    expect(page.get_by_label("Against", exact=True)).to_have_value("2")


def test_a_page_out_of_the_back_forward_cache_matches_its_controls(page, site):
    page.goto(f"{site}/leaderboard")
    # Playwright loses track of a page that comes out of that cache, so the page reports itself.
    page.evaluate("""addEventListener("pageshow", ({ persisted }) => {
        const values = [...document.querySelectorAll("header select, #max_neurons")];
        const rows = document.querySelectorAll(".board [type=checkbox]").length;
        fetch(`/api/status?seen=${[persisted, ...values.map((each) => each.value), rows]}`);
    })""")
    # An edit that is cut short by leaving the page.
    page.evaluate("""() => {
        document.querySelector("header select").value = "none";
        document.querySelector("#max_neurons").value = "45";
        location.assign("/data");
    }""")
    page.wait_for_url("**/data*")
    with page.expect_request("**seen=**") as report:
        page.evaluate("history.back()")
    assert report.value.url.endswith("seen=true,poker,,4")


@pytest.mark.parametrize(
    ("study", "column"), [("poker", "Test errors"), (TABLE, "Cross-validated")]
)
def test_a_phone_shows_a_score_beside_each_trial_and_every_tab_whole(page, site, study, column):
    page.set_viewport_size({"width": 390, "height": 740})
    page.goto(f"{site}/leaderboard?{urlencode({'study': study})}")
    edge = page.locator(".scroll").evaluate("box => box.getBoundingClientRect().right")
    for part in (page.locator("th", has_text=column), page.locator("th", has_text="Trial")):
        assert part.evaluate("cell => cell.getBoundingClientRect().right") <= edge
    for tab in page.locator("nav a").all():
        expect(tab).to_be_in_viewport(ratio=1)
