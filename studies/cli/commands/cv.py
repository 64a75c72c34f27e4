"""`fewest cv`."""

import signal
from typing import Annotated, Any

import typer
from typer import Option

from studies.cli import options

app = typer.Typer()
_SETS = ("train", "validation")


@app.command()
def cv(
    db: options.Db = None,
    study: options.StudyName = None,
    trial: options.Trial = None,
    folds: Annotated[int, Option(min=2, help="How many stratified folds.")] = 10,
    workers: Annotated[int | None, Option(min=1, help="Default: one for each core.")] = None,
    as_json: options.Json = False,
) -> None:
    """Retrain a trial's recipe on each fold of the training rows, and show how it varies.

    Example: fewest cv --trial 3 --folds 10
    """
    from studies.analyses.cv import cross_validate
    from studies.results.terminal import counted, print_json, say
    from studies.storage import open_study

    def show(fold: dict[str, Any]) -> None:
        line = (
            f"Fold {fold['fold']:>{len(str(folds))}} of {folds}: "
            f"training {fold['train_accuracy']:8.3%}, "
            f"validation {fold['validation_accuracy']:8.3%}, "
            f"{counted(fold['hidden_neurons'], 'hidden neuron')}"
        )
        typer.echo(line, err=as_json)

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the workers stop too.
    result = cross_validate(open_study(db, study), trial, folds, workers, show)
    if as_json:
        print_json(result)
        return
    spreads = ("{mean:.3%} +/- {std:.3%}".format(**result[f"{rows}_accuracy"]) for rows in _SETS)
    summary = "Trial {}, mean and standard deviation: training {}, validation {}"
    say(summary.format(result["trial"], *spreads), *result["notes"])
