"""Starting a study, or joining one after checking that it is the same study."""

import hashlib
import json
from typing import Any

from sqlalchemy import Connection, select

from objectives.challenge import Challenge
from objectives.errors import FewestError
from objectives.spec import Spec
from search.problem import Problem
from studies.storage.database import Database, now
from studies.storage.optuna_tables import add_study, study_names
from studies.storage.schema import challenges, studies
from studies.storage.study import Study, choose_study

_PART_BYTES = 1 << 24


def join_study(database: Database, name: str, problem: Problem, sampler: str, seed: int) -> Study:
    """The study of this name, made if it is new. Any number of processes may call this at once."""
    description = problem.challenge.to_json()
    checksum = hashlib.sha256(json.dumps(description).encode()).hexdigest()
    wanted = {
        "description": description,
        "space": problem.space,
        "activations": problem.activations,
    }
    wanted = json.loads(json.dumps(wanted | {"track": problem.track}))

    def join(connection: Connection) -> None:
        stored = connection.execute(select(studies).filter_by(name=name)).first()
        optuna_names = study_names(connection)
        if stored is None and name not in optuna_names:
            _store_challenge(connection, checksum, problem.challenge)
            add_study(connection, name)
            new = {"name": name, "checksum": checksum, "sampler": sampler, "seed": seed}
            connection.execute(studies.insert().values(**new, **wanted, searched_s=0))
        elif stored is None or name not in optuna_names:
            raise refusal(name, "another program has made or deleted its Optuna study")
        elif found := _differences(stored._asdict(), wanted):
            raise refusal(name, "; ".join(found))
        connection.execute(studies.update().filter_by(name=name).values(joined_at=now(connection)))

    database.write(join)
    return choose_study(database, name)


def refusal(name: str, cause: str) -> FewestError:
    return FewestError(
        f"cannot resume study {name!r}: {cause}. To start another study, give a new "
        "--study NAME (or --db PATH) with your data options."
    )


def _store_challenge(connection: Connection, checksum: str, challenge: Challenge) -> None:
    if connection.execute(select(challenges.c.part).filter_by(checksum=checksum)).first():
        return
    data = challenge.to_bytes()
    for part, start in enumerate(range(0, len(data), _PART_BYTES)):
        row = {"checksum": checksum, "part": part, "data": data[start : start + _PART_BYTES]}
        connection.execute(challenges.insert(), row)


def _differences(stored: dict[str, Any], wanted: dict[str, Any]) -> list[str]:
    old, new = stored["description"], wanted["description"]
    found = [
        f"its {label} data is {_rows(old[key])}, which differs from {_rows(new[key])}"
        for key, label in (("train", "training"), ("test", "test"))
        if old[key]["checksum"] != new[key]["checksum"]
    ]
    if not found and any(old[key] != new[key] for key in ("columns", "classes", "encoding")):
        found.append("its data's columns or classes differ")
    before, after = _settings(stored), _settings(wanted)
    found += [
        f"it has {name} {before[name]}, not {after[name]}"
        for name in before
        if before[name] != after[name]
    ]
    if stored["space"].get("version", 0) > wanted["space"]["version"]:
        found.append("its search space is from a later version of Fewest")
    return found


def _rows(facts: dict[str, Any]) -> str:
    return f"{facts['source']} ({facts['rows']:,} rows, checksum {facts['checksum'][:8]})"


def _settings(study: dict[str, Any]) -> dict[str, Any]:
    rules = Spec.from_json(study["description"]).rules
    return {
        "--track": study["track"],
        "--activations": ",".join(study["activations"]),
        "shortcuts": "on" if study["space"].get("shortcuts") else "off",
        "--cost": rules.cost,
        "--integer": "on" if rules.integer else "off",
        "--accuracy": rules.floor_text,
        "--recall": rules.recall_text,
        "--folds": study["description"]["folds"] or "none",
        "--max-depth": rules.max_depth,
        "--max-width": rules.max_width,
        "--max-epochs": rules.max_epochs,
    }
