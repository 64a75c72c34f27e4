"""`fewest rules` and `fewest explain`."""

from dataclasses import asdict
from typing import Annotated

import typer

from studies.cli import options
from studies.results.terminal import print_json, print_table, say

app = typer.Typer()


@app.command()
def rules(
    seed: Annotated[int, typer.Option(min=0, help="Seeds the genetic search.")] = 0,
    as_json: options.Json = False,
    train: options.Train = None,
    test: options.Test = None,
    uci: options.Uci = False,
) -> None:
    """Learn a short list of readable rules from the training hands, by genetic search.

    Example: fewest rules --train training.data --test testing.data
    """
    from rich.console import Console

    from objectives.loading import load_challenge
    from objectives.options import DataOptions
    from studies.analyses.rule_list import rule_list

    challenge = load_challenge(DataOptions(train, test, uci))
    with Console(stderr=True).status("Evolving rules"):
        learned = rule_list(challenge, seed)
    if as_json:
        print_json(learned)
        return
    rows = [
        (rule["then"], rule["support"], f"{rule['confidence']:.2%}", rule["if"])
        for rule in learned["rules"]
    ]
    say('The first rule that fits a hand gives its class. Counts mean "at least".', "")
    print_table(("Class", "Support", "Confidence", "If"), rows)
    say("")
    for name, part in (("Training", "train"), ("Test", "test")):
        accuracy, errors, count = (learned[f"{part}_{k}"] for k in ("accuracy", "errors", "rows"))
        say(f"{name} accuracy: {accuracy:.4%} ({errors:,} wrong of {count:,})")
    for note in challenge.notes:
        say(note)


@app.command()
def explain(
    trial: options.Trial = None,
    db: options.Db = None,
    study: options.StudyName = None,
    as_json: options.Json = False,
) -> None:
    """Describe, as rules, the hands that a trial's network gets wrong.

    Example: fewest explain --trial 3
    """
    from studies.analyses.explain import explain as explain_network
    from studies.storage import open_study
    from studies.storage.details import chosen_network

    chosen = open_study(db, study)
    saved = chosen_network(chosen, trial)
    entry, found = saved.entry, explain_network(saved.network, chosen.challenge())
    if as_json:
        print_json({"trial": entry.trial, **asdict(found)})
        return
    say(f"Trial {entry.trial}, {entry.hidden_neurons} hidden neurons. {found.summary}")
    for finding in found.findings:
        say("", f"{finding.text}.", f"  For example: {' '.join(finding.example)}")
