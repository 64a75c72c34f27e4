"""Where a database is, and how to say so without its password."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from objectives.errors import FewestError

Place = str | os.PathLike[str] | None

_SCHEME = re.compile(r"\w[\w+]+:/")  # Two letters or more, since C:/ starts a path.
_OPTION_PASSWORD = re.compile(r"\b(?:ssl)?password=[^&]*&?", re.IGNORECASE)
# Up to the last @, since people leave @ and / unescaped in passwords.
_USER_PASSWORD = re.compile(r"(\w:/+[^:/]*):(.*)@", re.DOTALL)


def without_password(text: str) -> str:
    """A URL, or a command-line argument that holds one, fit to show and to store."""
    text, options = _OPTION_PASSWORD.subn("", text)
    return _USER_PASSWORD.sub(r"\1@", text.rstrip("?&") if options else text)


def default_place() -> str:
    return os.environ.get("FEWEST_DB") or "fewest.db"


def locate(place: Place) -> tuple[Path | URL, str]:
    """A SQLite file's path or a PostgreSQL URL, and the name to show for it."""
    text = os.fspath(place or default_place()).removeprefix("sqlite:///")
    shown = without_password(text)
    if shown == text and not _SCHEME.match(text):
        return Path(text).expanduser().absolute(), shown
    address, *options = re.split(r"(?=\?\w+=)", text, maxsplit=1)
    secret = _USER_PASSWORD.search(address)
    try:
        url = make_url(without_password(address) + "".join(options))
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise FewestError(f"{shown} is neither a file's path nor a postgresql://USER@HOST/NAME URL")
    return url.set("postgresql+psycopg", password=unquote(secret[2]) if secret else None), shown
