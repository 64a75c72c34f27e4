"""The failures of a database that callers treat specially."""

from objectives.errors import FewestError


class Unavailable(FewestError):
    """The database is locked or out of reach, which may pass."""


class NoStudy(FewestError):
    """Nothing has been searched there yet."""
