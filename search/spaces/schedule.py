"""What kind of trial each number of a table's search is."""

from search.spaces.standing import Standing

OPENING = 8  # These trials each try one large change, and the next is the first survey.


def is_survey(number: int, standing: Standing) -> bool:
    """Whether this trial goes through all the sizes, for the curve."""
    is_stuck = standing.smallest is None and standing.trials >= 3  # Then the curve is all there is.
    return number % (10 if standing.smallest == 0 else 60) == OPENING or (is_stuck and number == 3)
