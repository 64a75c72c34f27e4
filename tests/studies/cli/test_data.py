import json

import numpy as np

from objectives.poker.dealing import deal


def test_poker_rows_and_class_counts(fewest, tmp_path):
    hands = deal([5, 4, 3, 0, 0, 0, 0, 0, 0, 1], seed=0)
    np.savetxt(tmp_path / "hands.data", np.column_stack([hands.x, hands.y]), "%d", ",")
    summary = json.loads(fewest("data", tmp_path / "hands.data", "--json").stdout)
    assert summary["rows"] == 13
    assert list(summary["class_counts"].values()) == [5, 4, 3, 0, 0, 0, 0, 0, 0, 1]
    assert summary["first_rows"][0] == [*hands.x[0], hands.y[0]]


def test_a_tables_text_stays_text_in_the_terminal_and_the_plot(fewest, tmp_path):
    path, plot = tmp_path / "table.csv", tmp_path / "classes.png"
    path.write_text("[/b]heat,state\n1,[red]hot\n2,$\\oops$\n4,\x1b[2Jcold\n3,[red]hot\n")
    shown = fewest("data", path, "--label", "state", "--plot", plot).stdout
    assert "4 rows" in shown and "50.00%" in shown
    assert "[/b]heat" in shown and "[red]hot" in shown and "\x1b" not in shown
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_a_table_needs_a_label_and_the_plot_never_replaces_it(fewest, tmp_path):
    path, text = tmp_path / "table.csv", "heat,state\n1,hot\n2,cold\n"
    path.write_text(text)
    assert "--label (one of 'heat', 'state')" in fewest("data", path, check=False).stderr
    assert fewest("data", path, "--label", "state", "--plot", path, check=False).returncode == 1
    assert path.read_text() == text


def test_use_and_category_change_how_columns_are_read(fewest, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("id,zip,day,state\n1,10,2024-01-02,a\n2,20,2024-01-09,b\n3,10,2024-01-05,a\n")
    options = ("--label", "state", "--use", "id", "--category", "zip", "--json")
    summary = json.loads(fewest("data", path, *options).stdout)
    assert summary["column_kinds"] == ["number", "category", "date", "class"]
