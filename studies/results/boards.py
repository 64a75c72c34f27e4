"""The leaderboard and the status, as text."""

from typing import Any

from objectives.scorecard import Score
from studies.results.status import status
from studies.results.terminal import counted, duration, functions, print_table, say, shape
from studies.storage import Study, list_studies, ranking
from studies.storage.ranking import Entry

DEFAULT_TOP = 10


def best_so_far(study: Study, leader: Entry | None, closest: Entry | None) -> str:
    def named(entry: Entry) -> str:
        size = counted(entry.hidden_neurons, "hidden neuron")
        return f"{size} ({shape(entry.layers)}, trial {entry.trial})"

    if closest and not closest.passed:
        return f"none yet; closest is {counted(closest.errors_away, 'error')} away"
    best = named(leader) if leader else "none yet"
    if closest and (not leader or (closest.hidden_neurons or 0) < (leader.hidden_neurons or 0)):
        return f"{best}; awaiting {study.spec.leader_split.step}: {named(closest)}"
    return best


def print_board(study: Study, top: int | None = DEFAULT_TOP, everything: bool = False) -> None:
    only = ranking.Filter(everything)
    listed = ranking.board(study, only, top=top)
    train, test = len(study.spec.train), len(study.spec.test)
    say(f"Study {study.name} ({study.track}): {train:,} training rows, {test:,} test rows")
    if listed:
        rows = [_row(study, entry, everything) for entry in listed]
        print_table(list(rows[0]), [list(row.values()) for row in rows])
        say(_ACCURACY_KEY if study.spec.leader_split.as_accuracy else _COUNT_KEY)
    if len(listed) == top and (more := ranking.count(study, only) - len(listed)):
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


_COUNT_KEY = "Train, Test and Deck count errors. Total adds the inputs and outputs to Hidden."
_ACCURACY_KEY = "Accuracies have 95% intervals. Held-out rows score a leader, and never choose one."


def _print_leader(study: Study) -> None:
    leader = ranking.leader(study)
    say(f"Best: {best_so_far(study, leader, ranking.closest(study))}")
    if leader and (shortfall := study.scorecard(leader).shortfall):
        say(f"The leader {shortfall}")
    for note in study.notes:
        say(note)


def _row(study: Study, entry: Entry, with_state: bool) -> dict[str, Any]:
    row: dict[str, Any] = {
        "#": entry.rank,
        "Trial": entry.trial,
        "Hidden": entry.hidden_neurons,
        "Total": entry.total_neurons,
        "Layers": shape(entry.layers) if entry.network_id else None,
        "Activations": functions(entry.activations) or None,
        "Params": entry.parameters,
        "Epochs": entry.epochs,
    }
    row |= {score.split.title: _cell(score) for score in study.scorecard(entry).shown}
    if with_state:
        state = f"{entry.state} (diverged)" if entry.diverged else entry.state
        row["State"] = f"{state}: {entry.reason}" if entry.reason else state
    return row


def _cell(score: Score) -> str | int | None:
    if not (score.split.as_accuracy and score.interval):
        return score.errors
    low, high = score.interval
    return f"{score.accuracy:.2%} ({100 * low:.2f}-{100 * high:.2f})"
