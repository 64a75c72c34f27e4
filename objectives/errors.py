"""The one exception that users are meant to see."""


class FewestError(Exception):
    """A problem that the user can fix. Its message names the cause and needs no traceback."""
