"""The leaderboard, the curve and the status, as text."""

from typing import Any

from objectives.scorecard import Score
from studies.results.frontier import curve, frontier
from studies.results.outlook import command, out_of_reach, reach, trend
from studies.results.status import status
from studies.results.terminal import counted, duration, functions, print_table, say, shape
from studies.storage import Study, list_studies, ranking
from studies.storage.ranking import Entry

DEFAULT_TOP = 10


def best_so_far(study: Study, leader: Entry | None, closest: Entry | None) -> str:
    def named(entry: Entry) -> str:
        card = study.scorecard(entry)
        size = counted(card.cost, card.rules.cost_noun)
        caveat = "" if card.verdict in ("met", None) else f", verdict: {card.verdict}"
        return f"{size} ({shape(entry.layers, entry.shortcut)}, trial {entry.trial}){caveat}"

    if closest and not closest.passed:
        return f"none yet; closest {reach(study.scorecard(closest))}"
    best = named(leader) if leader else "none yet"
    if closest and (not leader or _cost(study, closest) < _cost(study, leader)):
        return f"{best}; awaiting {study.spec.leader_split.step}: {named(closest)}"
    return best


def print_board(study: Study, top: int | None = DEFAULT_TOP, everything: bool = False) -> None:
    only = ranking.Filter(everything)
    listed = ranking.board(study, only, top=top)
    _print_rows(study, [{"#": entry.rank} | _row(study, entry, everything) for entry in listed])
    if len(listed) == top and (more := ranking.count(study, only) - len(listed)):
        say(f"{more:,} more not shown; see --top.")
    _print_leader(study)
    others = [other.name for other in list_studies(study.database) if other.id != study.id]
    if others:
        say(f"Other studies, ranked apart (--study): {', '.join(others)}")


def print_frontier(study: Study) -> None:
    entries, rules = curve(study), study.spec.rules
    _print_rows(study, [_row(study, entry) | {"Passes": _passes(entry)} for entry in entries])
    others = (f"; a {name} scores {a:.2%}" for name, a in frontier(study)["references"].items())
    say(f"The floor is {rules.floor_text}{''.join(others)}." if entries else "No network yet.")
    if entries and not study.spec.leader_split.decides:
        choice = ["--neurons", "N"] if rules.cost == "neurons" else ["--accuracy", "A"]
        say(f"To take one: {command(study, 'export', *choice, '--out', 'model')}")


def print_status(study: Study) -> None:
    report = status(study)
    rate = report["throughput"]
    say(
        f"{_title(study)}, searched for {duration(report['searched_s'])}",
        "Trials: " + ", ".join(f"{n:,} {state}" for state, n in report["trials"].items()),
        f"Throughput: {rate['trials_per_minute']:,.1f} trials a minute, "
        f"{rate['epochs_per_second']:,.0f} epochs a second",
    )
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
    lines = out_of_reach(study) or [f"Best: {best_so_far(study, leader, ranking.closest(study))}"]
    if leader:
        card = study.scorecard(leader)
        lines.append(card.sentence)
        lines += [f"Its weakest class, by recall: {card.weakest}."] if card.weakest else []
    say(*filter(None, [*lines, trend(study), *study.notes]))


def _title(study: Study) -> str:
    return f"Study {study.name} ({study.track})"


def _passes(entry: Entry) -> str:
    return "leader" if entry.leader else "yes" if entry.passed else "no"


def _cost(study: Study, entry: Entry) -> int:
    return study.scorecard(entry).cost or 0


def _print_rows(study: Study, rows: list[dict[str, Any]]) -> None:
    train, test = len(study.spec.train), len(study.spec.test)
    say(f"{_title(study)}: {train:,} training rows, {test:,} test rows")
    if rows:
        print_table(list(rows[0]), [list(row.values()) for row in rows])
        say(_ACCURACY_KEY if study.spec.leader_split.as_accuracy else _COUNT_KEY)


def _row(study: Study, entry: Entry, with_state: bool = False) -> dict[str, Any]:
    card, cost = study.scorecard(entry), study.spec.rules.cost
    row: dict[str, Any] = {
        "Trial": entry.trial,
        **({} if cost == "neurons" else {cost.capitalize(): card.cost}),
        "Hidden": entry.hidden_neurons,
        "Total": entry.total_neurons,
        "Layers": shape(entry.layers, entry.shortcut) if entry.network_id else None,
        "Activations": functions(entry.activations) or None,
        "Params": entry.parameters,
        "Epochs": entry.epochs,
    }
    row |= {score.split.title: _cell(score) for score in card.shown}
    if card.estimates:
        row["Weakest class"] = card.weakest and str(card.weakest)
        row["Verdict"] = card.verdict if entry.network_id else None
    if with_state:
        state = f"{entry.state} (diverged)" if entry.diverged else entry.state
        row["State"] = f"{state}: {entry.reason}" if entry.reason else state
    return row


def _cell(score: Score) -> str | int | None:
    if not (score.split.as_accuracy and score.interval):
        return score.errors
    low, high = score.interval
    return f"{score.accuracy:.2%} ({100 * low:.2f}-{100 * high:.2f})"
