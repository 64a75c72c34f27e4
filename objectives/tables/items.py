"""Columns that describe interchangeable items, as `--interchangeable` declares them."""

from objectives.errors import FewestError
from objectives.files.sheet import Sheet, listed
from objectives.symmetry import Symmetry
from objectives.tables.encoding import Column, Encoding

Items = list[list[str]]  # Each item's columns, in the order of their fields.
_OPTION = "--interchangeable"
MAX_ITEMS = 20  # An orbit may have a neuron for each ordered pair of them.


def find_items(sheet: Sheet, declared: str | None) -> Items:
    """`a,b,c` is three items of one column, and `a1+b1,a2+b2` two items of two."""
    if declared is None:
        return []
    items = [
        [sheet.choose(name.strip(), _OPTION) for name in _columns_of(sheet, item.strip())]
        for item in declared.split(",")
    ]
    names = [name for item in items for name in item]
    if not 2 <= len(items) <= MAX_ITEMS or len({len(item) for item in items}) > 1:
        raise FewestError(
            f"{_OPTION} takes 2 to {MAX_ITEMS} items with as many columns each, "
            f"as in a,b,c or a1+b1,a2+b2, not {declared!r}."
        )
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise FewestError(f"{_OPTION} names {listed(repeated)} more than once.")
    return items


def tie_columns(encoding: Encoding, items: Items) -> tuple[Encoding, Symmetry]:
    """The items' columns go first, and each field is encoded alike in every item."""
    others = {column["name"]: column for column in encoding["inputs"]}
    if absent := [name for item in items for name in item if name not in others]:
        raise FewestError(f"{_OPTION} names {listed(absent)}, which the network does not read.")
    shared = [_shared([others.pop(name) for name in field]) for field in zip(*items, strict=True)]
    tied = [
        column | {"name": name} for item in items for column, name in zip(shared, item, strict=True)
    ]
    fields = tuple(
        f"{first}..{last}" + ("" if category is None else f"={category}")
        for first, last, column in zip(items[0], items[-1], shared, strict=True)
        for category in column.get("categories", [None])
    )
    inputs = [*tied, *others.values()]
    return encoding | {"inputs": inputs, "items": items}, Symmetry(len(items), fields)


def _columns_of(sheet: Sheet, item: str) -> list[str]:
    return [item] if item in sheet.columns else item.split("+")


def _shared(columns: list[Column]) -> Column:
    """One encoding that serves all these columns."""
    first = columns[0]
    if len({("categories" in column, "date" in column) for column in columns}) > 1:
        names = listed([column["name"] for column in columns])
        raise FewestError(f"{_OPTION}: {names} must be all numbers, or all categories.")
    if "categories" not in first:
        ends = [end for column in columns for end in column["range"]]
        return first | {"range": [min(ends), max(ends)], "whole": all(c["whole"] for c in columns)}
    values = {value for column in columns for value in _values(column)}
    return first if values == _values(first) else {"categories": sorted(values)}


def _values(column: Column) -> set[str]:
    return {*column["categories"], *([column["other"]] if "other" in column else [])}
