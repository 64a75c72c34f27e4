"""The Python API's keyword arguments: their types, and the request and command that they mean."""

import inspect
import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import fields
from types import UnionType
from typing import Any, get_args, get_origin

import numpy as np
import pandas as pd

from objectives.errors import FewestError
from objectives.options import DataOptions, flag
from studies.storage.location import without_password
from studies.workers.request import Request

Where = str | os.PathLike[str]
Rows = Where | pd.DataFrame | np.ndarray
Columns = str | int | Sequence[str | int]

_REPEATED = ("ignore", "use", "category")
_SEPARATORS = {"activations": ",", "interchangeable": ",", "start": "-"}
_KINDS = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "a string",
    os.PathLike: "a path",
    pd.DataFrame: "a DataFrame",
    np.ndarray: "an array",
}


def checked(function: Callable[..., Any], keywords: dict[str, Any]) -> dict[str, Any]:
    """The keywords as plain Python values, once each has the type that `function` declares."""
    types, values = inspect.get_annotations(function), {}
    for name, given in keywords.items():
        values[name] = given if _is_a(given, types[name]) else _plain(given)
        if not _is_a(values[name], types[name]):
            raise FewestError(f"{name} must be {_in_words(types[name])}, not {given!r:.80}")
    return values


def as_request(keywords: dict[str, Any]) -> Request:
    options = {name: _as_option(name, value) for name, value in keywords.items()}
    data = {
        each.name: options.pop(each.name) for each in fields(DataOptions) if each.name in options
    }
    return Request(data=DataOptions(**data), **options)


def as_command(keywords: dict[str, Any]) -> str:
    """The command line that would do the same, for the record."""
    words = ["fewest", "search"]
    for name, given in keywords.items():
        option, value = flag(name.removesuffix("_")), _as_option(name, given)
        if isinstance(value, bool):
            words += [option] if value else ["--no-shortcuts"] if name == "shortcuts" else []
        elif isinstance(value, pd.DataFrame | np.ndarray):
            words += [option, f"{name}.csv"]
        elif value is not None:
            for each in value if name in _REPEATED else [value]:
                words += [option, without_password(str(each))]
    return shlex.join(words)


def _as_option(name: str, value: Any) -> Any:
    """The value as the command line would give it."""
    several = isinstance(value, Sequence) and not isinstance(value, str)
    if name in _REPEATED:
        return () if value is None else tuple(map(str, value if several else [value]))
    if several:
        return _SEPARATORS[name].join(map(str, value))
    return str(value) if name == "group" and value is not None else value


def _plain(value: Any) -> Any:
    """Without NumPy's and pandas' types, as in `trial=board.trial[0]` or `use=df.columns`."""
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _is_a(value: Any, kind: Any) -> bool:
    if isinstance(kind, UnionType):
        return any(_is_a(value, each) for each in get_args(kind))
    if get_origin(kind) is Sequence:
        several = isinstance(value, Sequence) and not isinstance(value, str | bytes)
        return several and all(_is_a(each, *get_args(kind)) for each in value)
    if isinstance(value, bool):
        return kind is bool
    return isinstance(value, int | float if kind is float else get_origin(kind) or kind)


def _in_words(kind: Any) -> str:
    if isinstance(kind, UnionType):
        return " or ".join(_in_words(each) for each in get_args(kind) if each is not type(None))
    if get_origin(kind) is Sequence:
        return f"a list (each {_in_words(*get_args(kind))})"
    return _KINDS[get_origin(kind) or kind]
