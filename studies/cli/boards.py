"""The leaderboard and the status, as text."""

from typing import Any

from studies import leaderboard
from studies.cli.terminal import counted, duration, print_table, say
from studies.leaderboard import Entry, shape
from studies.status import status
from studies.storage import Study, list_studies

DEFAULT_TOP = 10


def best_so_far(leader: Entry | None, closest: Entry | None) -> str:
    def named(entry: Entry) -> str:
        size = counted(entry.hidden_neurons, "hidden neuron")
        return f"{size} ({shape(entry.layers)}, trial {entry.trial})"

    if closest and not closest.passed:
        return f"none yet; closest is {counted(closest.errors_away, 'error')} away"
    best = named(leader) if leader else "none yet"
    if closest and (not leader or (closest.hidden_neurons or 0) < (leader.hidden_neurons or 0)):
        step = "an audit" if closest.validation_errors is None else "its held-out score"
        return f"{best}; awaiting {step}: {named(closest)}"
    return best


def print_board(study: Study, top: int | None = DEFAULT_TOP, everything: bool = False) -> None:
    only = leaderboard.Filter(everything)
    listed = leaderboard.board(study, only, top=top)
    train, test = (study.description[rows]["rows"] for rows in ("train", "test"))
    say(f"Study {study.name} ({study.track}): {train:,} training rows, {test:,} test rows")
    if listed:
        rows = [_row(study, entry, everything) for entry in listed]
        print_table(list(rows[0]), [list(row.values()) for row in rows])
        say(_TABLE_KEY if study.is_table else _POKER_KEY)
    if len(listed) == top and (more := leaderboard.count(study, only) - len(listed)):
        say(f"{more:,} more not shown; see --top.")
    _print_leader(study)
    others = [other.name for other in list_studies(study.database) if other.id != study.id]
    if others:
        say(f"Other studies, ranked apart (--study): {', '.join(others)}")


def print_status(study: Study) -> None:
    report = status(study)
    rate = report["throughput"]
    say(
        f"Study {study.name} ({study.track}), searched for {duration(report['searched_s'])}",
        "Trials: " + ", ".join(f"{n:,} {state}" for state, n in report["trials"].items()),
        f"Throughput: {rate['trials_per_minute']:,.1f} trials a minute, "
        f"{rate['epochs_per_second']:,.0f} epochs a second",
    )
    if report["leader"]:
        say(f"Last improvement: {duration(report['since_improvement_s'])} of searching ago")
    _print_leader(study)
    rows = [
        [
            worker["host"],
            str(worker["pid"]),
            worker["trial"],
            f"{duration(worker['heartbeat_age_s'])} ago{'' if worker['alive'] else ' (silent)'}",
        ]
        for worker in report["workers"]
    ]
    if rows:
        print_table(["Host", "Process", "Trial", "Heartbeat"], rows)
    else:
        say("No workers are running.")


_POKER_KEY = "Train, Test and Deck count errors. Total adds the inputs and outputs to Hidden."
_TABLE_KEY = "Accuracies have 95% intervals. Held-out rows score a leader, and never choose one."


def _print_leader(study: Study) -> None:
    leader = leaderboard.leader(study)
    say(f"Best: {best_so_far(leader, leaderboard.closest(study))}")
    if leader and study.is_table:
        figures = leaderboard.accuracies(study, leader)
        if not figures["test_meets_floor"]:
            floor, found = study.rules.floor_text, _accuracy(figures, "test")
            say(f"The leader misses the {floor} floor on the held-out rows, with {found}.")
    for note in study.notes:
        say(note)


def _row(study: Study, entry: Entry, with_state: bool) -> dict[str, Any]:
    names = entry.activations
    row: dict[str, Any] = {
        "#": entry.rank,
        "Trial": entry.trial,
        "Hidden": entry.hidden_neurons,
        "Total": entry.total_neurons,
        "Layers": shape(entry.layers) if entry.network_id else None,
        "Activations": "-".join(names if len(set(names)) > 1 else names[:1]) or None,
        "Params": entry.parameters,
        "Epochs": entry.epochs,
    }
    if study.is_table:
        figures = leaderboard.accuracies(study, entry)
        row["Cross-validated"] = _accuracy(figures, "validation")
        row["Held out"] = _accuracy(figures, "test")
    else:
        row |= {"Train": entry.train_errors, "Test": entry.test_errors, "Deck": entry.deck_errors}
    if with_state:
        state = f"{entry.state} (diverged)" if entry.diverged else entry.state
        row["State"] = f"{state}: {entry.reason}" if entry.reason else state
    return row


def _accuracy(figures: dict[str, Any], rows: str) -> str | None:
    if figures[f"{rows}_accuracy"] is None:
        return None
    low, high = figures[f"{rows}_interval"]
    return f"{figures[f'{rows}_accuracy']:.2%} ({100 * low:.2f}-{100 * high:.2f})"
