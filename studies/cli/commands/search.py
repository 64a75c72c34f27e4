"""`fewest search`."""

import shlex
import signal
import sys
import time
from typing import Annotated

import typer
from typer import Option

from studies.cli import options

app = typer.Typer()
_STOP = "When to stop (whichever comes first)"


@app.command()
def search(
    db: options.Db = None,
    study: Annotated[
        str | None, Option(metavar="NAME", help="Default: the track's name, or `table`.")
    ] = None,
    workers: Annotated[int | None, Option(help="Default: one for each core.")] = None,
    seed: Annotated[int | None, Option(help="Default: the study's, at first 0.")] = None,
    track: Annotated[str | None, Option(help="strict (the default) or augmented.")] = None,
    activations: Annotated[
        str | None, Option(help="Allow only these, as in relu,tanh. Default: all.")
    ] = None,
    sampler: Annotated[str | None, Option(help="tpe, random or montecarlo.")] = None,
    shortcuts: Annotated[
        bool | None,
        Option(
            help="Let the output layer read the inputs too. Default: for poker, not for a table."
        ),
    ] = None,
    start: Annotated[
        str | None, Option(metavar="WIDTHS", help="Begin each trial at this shape, as in 64-32-16.")
    ] = None,
    from_: Annotated[
        str | None, Option("--from", metavar="TRIAL|RECORD", help="Build on this network.")
    ] = None,
    minutes: Annotated[
        float | None,
        Option(help="Default: 2, or no limit if another goal is given.", rich_help_panel=_STOP),
    ] = None,
    trials: Annotated[
        int | None, Option(help="Run exactly this many more trials.", rich_help_panel=_STOP)
    ] = None,
    until_neurons: Annotated[
        int | None,
        Option(help="Stop at a leader with at most this many.", rich_help_panel=_STOP),
    ] = None,
    train: options.Train = None,
    test: options.Test = None,
    uci: options.Uci = False,
    label: options.Label = None,
    accuracy: options.Accuracy = None,
    folds: options.Folds = None,
    ignore: options.Ignore = None,
    use: options.Use = None,
    category: options.Category = None,
    interchangeable: options.Interchangeable = None,
    split: options.Split = None,
    group: options.Group = None,
    recall: options.Recall = None,
    cost: options.Cost = None,
    integer: options.Integer = False,
    max_depth: options.MaxDepth = None,
    max_width: options.MaxWidth = None,
    max_epochs: options.MaxEpochs = None,
) -> None:
    """Search for the smallest network that passes. Run it again to resume.

    Example: fewest search --train training.data --test testing.data --minutes 10
    """
    started = time.monotonic() - time.process_time()  # So far, the process has only computed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Tidy up, even while starting.

    from objectives.options import DataOptions
    from studies.results import outlook
    from studies.results.boards import print_board
    from studies.results.terminal import say
    from studies.storage import open_study, ranking
    from studies.storage.location import without_password
    from studies.workers.launcher import run_search
    from studies.workers.progress import Progress
    from studies.workers.request import Request

    data = DataOptions(
        train=train,
        test=test,
        uci=uci,
        label=label,
        accuracy=accuracy,
        folds=folds,
        ignore=tuple(ignore or ()),
        use=tuple(use or ()),
        category=tuple(category or ()),
        interchangeable=interchangeable,
        split=split,
        group=group,
        recall=recall,
        cost=cost,
        integer=integer,
        max_depth=max_depth,
        max_width=max_width,
        max_epochs=max_epochs,
    )
    request = Request(
        db,
        study,
        data,
        track=track,
        activations=activations,
        sampler=sampler,
        seed=seed,
        workers=workers,
        shortcuts=shortcuts,
        start=start,
        from_=from_,
        minutes=minutes,
        trials=trials,
        until_neurons=until_neurons,
    )
    command = shlex.join(["fewest", *map(without_password, sys.argv[1:])])
    with Progress() as progress:
        outcome = run_search(request, command, progress, started)
    searched = open_study(db, outcome.study)
    say("")
    print_board(searched)
    best = ranking.closest(searched)
    if best and best.passed:
        is_missed = searched.scorecard(ranking.leader(searched) or best).verdict == "missed"
        lead_in = "To export it all the same" if is_missed else "Next"
        say("", f"{lead_in}: {outlook.command(searched, 'export', '--out', 'submission')}")
    else:
        say("", f"Next: {outlook.command(searched, 'search')}")
    if outcome.signal:
        raise typer.Exit(128 + outcome.signal)
