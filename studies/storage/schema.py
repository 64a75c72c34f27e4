"""Our tables, beside Optuna's.

No key refers to an Optuna table, so a tool that deletes an Optuna study deletes no network.
Times ending in `_at` are Unix times on the database's clock; those in `_s` are seconds.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

FORMAT = 2
metadata = MetaData()


def _table(name: str, key: int, /, *extras: Any, **columns: Any) -> Table:
    """A table whose first `key` columns are its primary key."""
    made = [
        Column(column, kind, primary_key=position < key)
        for position, (column, kind) in enumerate(columns.items())
    ]
    return Table(f"fewest_{name}", metadata, *made, *extras)


formats = _table("format", 0, version=Integer)

# In parts, since both databases limit the size of one value.
challenges = _table("challenges", 2, checksum=Text, part=Integer, data=LargeBinary)

studies = _table(
    "studies",
    1,
    UniqueConstraint("name"),
    id=Integer,
    name=Text,
    track=Text,
    checksum=Text,
    description=JSON,
    space=JSON,
    activations=JSON,
    sampler=Text,
    seed=BigInteger,
    joined_at=Double,  # When a search last started.
    searched_s=Double,  # The study's clock, which runs only during searches.
)

# One row for each `fewest search`.
runs = _table(
    "runs", 1, id=Text, study_id=Integer, command=Text, versions=JSON, machine=JSON, sampler=Text
)

# A row lasts as long as its process.
workers = _table(
    "workers",
    1,
    id=Text,
    study_id=Integer,
    host=Text,
    pid=Integer,
    heartbeat_at=Double,
    auditing=Integer,  # A network's id, so that no other worker repeats the audit.
)

trials = _table(
    "trials",
    2,
    Index("fewest_trials_by_state", "study_id", "state"),
    Index("fewest_trials_by_run", "run_id"),
    study_id=Integer,
    number=Integer,
    optuna_id=Integer,
    run_id=Text,
    worker_id=Text,
    state=Text,  # running, passed, pruned or failed.
    reason=Text,
    seed=BigInteger,
    network_id=Integer,  # Its best passing network, or else its closest.
    started_at=Double,
    first_pass_after_s=Double,
    epochs=Integer,
    total_s=Double,
    storage_s=Double,
    audit_s=Double,
    start_hidden_neurons=Integer,
    start_depth=Integer,
    start_layers=Text,
    start_activations=Text,
)

# Bulky values have tables of their own, so that ranking scans narrow rows.
traces = _table("traces", 2, study_id=Integer, number=Integer, params=JSON, curve=JSON, folds=JSON)

networks = _table(
    "networks",
    1,
    UniqueConstraint("study_id", "trial", "step"),
    Index("fewest_networks_by_size", "study_id", "passed", "hidden_neurons"),
    Index("fewest_networks_confirmed", "study_id", "confirmed"),
    id=Integer,
    study_id=Integer,
    trial=Integer,
    step=Integer,
    passed=Boolean,
    confirmed=Boolean,  # Its audit holds or, for a table, its held-out rows are scored.
    diverged=Boolean,
    hidden_neurons=Integer,
    total_neurons=Integer,
    depth=Integer,
    layers=Text,  # As 24-12.
    activations=Text,  # As relu-tanh.
    parameters=Integer,
    epochs=Integer,
    errors=Integer,  # Those that break ties in the ranking.
    errors_away=Integer,  # Those beyond what the rules allow.
    train_errors=Integer,
    test_errors=Integer,
    validation_errors=Integer,
    deck_errors=Integer,
    found_after_s=Double,
    shortcut=Boolean,
    weights=Integer,  # Those that are not zero.
    inputs=Integer,  # The columns that it reads.
    trained_rows=Integer,
    recalls=JSON,
)

weights = _table("weights", 1, network_id=Integer, data=LargeBinary, recipe=JSON, confusion=JSON)

references = _table("references", 2, data=Text, name=Text, result=JSON)

# The format that added each column. Rows from before it hold NULL there.
ADDED = dict.fromkeys(
    (
        traces.c.folds,
        *trials.c["start_hidden_neurons", "start_depth", "start_layers", "start_activations"],
        *networks.c["shortcut", "weights", "inputs", "trained_rows", "recalls"],
    ),
    2,
)
