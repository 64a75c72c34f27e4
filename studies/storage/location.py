"""Where a database is, and how to say so without its password."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from objectives.errors import FewestError

Place = str | os.PathLike[str] | None

_SCHEME = re.compile(r"\w[\w+]+:/")  # Two letters or more, since C:/ starts a path.
_HOST = r"(?:\[[^]]*\]|[^:/?@,\[]*)(?::[0-9]*)?"
# As libpq reads it, except that people may leave @ and / unescaped in a password.
_URL = re.compile(
    r"(?P<scheme>.*?\w://)(?:(?P<user>[^:/?]*?)(?::(?P<password>.*?))?@)??"
    rf"(?P<server>{_HOST}(?:,{_HOST})*(?:/[^?@]*)?(?:\?\w+=.*)?)",
    re.DOTALL,
)
_POSTGRESQL = re.compile(r"postgres(ql)?(\+\w+)?://")
_SECRET_OPTION = re.compile(r"\b(?:(?:ssl)?password|oauth_\w+_secret|scram_\w+_key)=[^&]*&?", re.I)
_MISTYPED_PASSWORD = re.compile(r"(\w:/+[^:/]*):.*@", re.DOTALL)


def without_password(text: str) -> str:
    """A URL, or a command-line argument that holds one, fit to show and to store."""
    text, options = _SECRET_OPTION.subn("", text)
    text = text.rstrip("?&") if options else text
    if not (url := _URL.fullmatch(text)):
        return _MISTYPED_PASSWORD.sub(r"\1@", text)
    return text if url["password"] is None else f"{url['scheme']}{url['user']}@{url['server']}"


def default_place() -> str:
    return os.environ.get("FEWEST_DB") or "fewest.db"


def locate(place: Place) -> tuple[Path | str, str]:
    """A SQLite file's path or a PostgreSQL URL, and the name to show for it."""
    text = os.fspath(place or default_place()).removeprefix("sqlite:///")
    shown = without_password(text)
    if shown == text and not _SCHEME.match(text):
        return Path(text).expanduser().absolute(), shown
    if not (_POSTGRESQL.match(text) and _URL.fullmatch(text)):
        raise FewestError(f"{shown} is neither a file's path nor a postgresql://USER@HOST/NAME URL")
    return text, shown


def connection_options(address: str) -> dict[str, Any]:
    """The libpq keywords of a URL from `locate`."""
    try:
        from psycopg import ProgrammingError, conninfo
    except ImportError:
        raise FewestError("PostgreSQL needs a driver: install the `postgres` extra") from None
    url = _URL.fullmatch(address)
    assert url
    try:
        options = conninfo.conninfo_to_dict("postgresql://" + url["server"].replace("@", "%40"))
    except ProgrammingError:  # Its message may quote a secret.
        shown = without_password(address)
        raise FewestError(f"{shown} has an option or an escape that libpq does not know") from None
    return {key: unquote(url[key]) for key in ("user", "password") if url[key]} | options
