"""The last step before a network may lead: its score on the leader's split.

A poker network must hold up on the whole deck, or it no longer passes. A table's network is
scored on the held-out rows, which changes neither its pass nor its rank.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from objectives.challenge import Challenge
from objectives.errors import FewestError
from objectives.network import Network
from objectives.poker import audit
from objectives.scoring import count_errors
from objectives.splits import DECK
from search.method.runtime import tensorflow
from studies.storage import Database, Study, ranking
from studies.storage.details import Saved, find_trial, load_network
from studies.storage.leader import record


def confirm(study: Study, trial: int | None = None, *, remember: bool = True) -> Saved:
    """The best network that holds up, of the study or of one trial, auditing as need be.

    With `remember`, scores are stored wherever the database can be written, even if `study`
    is open read-only. A table's trial that never led keeps its held-out rows unseen.
    """
    split = study.spec.leader_split
    asked = None if trial is None else find_trial(study, trial)
    contenders = ranking.passing(study, trial)
    for entry in contenders:
        saved = load_network(study, entry)
        if getattr(entry, split.field) is not None or (asked and not split.decides):
            return saved
        scored = score_as_leader(study, saved, study.challenge)
        assert scored
        if remember:
            with suppress(FewestError), Database(study.database.address, write=True) as database:
                record(replace(study, database=database), scored.entry, scored.deck_confusion)
        if scored.entry.passed:
            return scored
    if asked is None:
        raise FewestError(f"study {study.name!r} has no passing network yet; search for longer")
    why = "its audit failed" if contenders else asked.reason or f"it is {asked.state}"
    raise FewestError(f"trial {trial} has no passing network: {why}")


def is_quick(study: Study, network: Network) -> bool:
    """Whether scoring this network as a leader takes about a second at most."""
    return study.spec.leader_split != DECK or audit.is_quick(network)


def score_as_leader(
    study: Study,
    saved: Saved,
    challenge: Callable[[], Challenge],
    keep_going: Callable[[], bool] = lambda: True,
) -> Saved | None:
    """The same network with its last score, or None if told to stop."""
    if study.spec.leader_split != DECK:
        entry = saved.entry._replace(test_errors=count_errors(saved.network, challenge().test))
    elif result := audit.audit(saved.network, tensorflow, keep_going):
        entry = saved.entry._replace(deck_errors=result.errors)
        saved = replace(saved, deck_confusion=result.confusion)
    else:
        return None
    card = study.scorecard(entry)
    return replace(saved, entry=entry._replace(passed=card.passed, errors_away=card.errors_away))
