"""Reading a request's URL, and making others. All of a page's state lives there."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlencode

from flask import abort, g, request, url_for

from objectives.errors import FewestError
from studies.dashboard.scores import with_scores
from studies.dashboard.subjects import subject_of
from studies.storage import Study
from studies.storage.details import TrialDetail, load_trial
from studies.storage.errors import Unavailable


def use_study(study: Study) -> None:
    g.study, g.subject = study, subject_of(study.spec)


def current_study() -> Study:
    study: Study = g.study
    return study


def chosen_trial(number: int) -> TrialDetail:
    try:
        detail = load_trial(current_study(), number)
    except Unavailable:
        raise
    except FewestError as error:
        abort(404, str(error))
    return replace(detail, entry=with_scores(current_study(), detail.entry))


def numbers(name: str) -> list[int]:
    given = [text for value in request.args.getlist(name) if (text := value.strip())]
    for text in given:
        if not (text.isdecimal() and len(text) < 10):
            abort(400, f"{name} must be a whole number below a billion, not {text!r}.")
    return [int(text) for text in given]


def number(name: str) -> int | None:
    return next(iter(numbers(name)), None)


def choice(name: str, choices: Collection[str]) -> str | None:
    value = request.args.get(name) or None
    if value is not None and value not in choices:
        abort(400, f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value


def link(endpoint: str, **values: Any) -> str:
    """The URL of a page of the current study."""
    return url_for(endpoint, study=current_study().name, **values)


def here(endpoint: str | None = None, **changes: Any) -> str:
    """This URL with some parameters changed, or dropped by None, and perhaps another page."""
    study = {"study": g.study.name} if "study" in g else {}
    values = study | request.args.to_dict(flat=False) | study | changes
    kept = {name: value for name, value in values.items() if value not in (None, [""])}
    path = url_for(endpoint) if endpoint else quote(request.path)
    return f"{path}?{urlencode(kept, doseq=True)}".removesuffix("?")
