"""Whether a command's options read a table as a stored study read it."""

from dataclasses import replace

from objectives.options import DataOptions, flag
from objectives.spec import Spec
from objectives.tables.fitting import Roles, open_table
from objectives.tables.items import find_items

_LISTS = ("ignore", "use", "category")
_OF_COLUMNS = ("label", "group", "interchangeable", *_LISTS)


def named_columns(roles: Roles) -> dict[str, list[str]]:
    return {option: sorted(set(getattr(roles, option))) for option in _LISTS}


def conflicts(options: DataOptions, spec: Spec) -> list[str]:
    split = "ordered" if spec.is_ordered else "random"
    found = [_conflict("split", split, options.split)] if options.split not in (None, split) else []
    return found + _column_conflicts(options, spec)


def _column_conflicts(options: DataOptions, spec: Spec) -> list[str]:
    encoding = spec.encoding
    assert encoding
    if options.train is None:
        return [f"{flag(option)} needs --train" for option in _OF_COLUMNS if options.has(option)]
    label = options.label if options.has("label") else encoding["label"]
    sheet, roles = open_table(options.train, replace(options, label=label))
    if sorted(sheet.columns) != sorted(encoding["file_columns"]):
        return ["its data's columns differ"]
    asked = {
        "label": roles.label,
        "group": roles.group,
        "interchangeable": _written(find_items(sheet, options.interchangeable)),
        **{option: ",".join(names) for option, names in named_columns(roles).items()},
    }
    # Format 1 does not say why it left a column out, so any of those may be ignored again.
    read = {column["name"] for column in encoding["inputs"]}
    lists = encoding.get("roles") or {"ignore": sorted(set(roles.ignore) - read)}
    stored = {
        "label": encoding["label"],
        "group": encoding.get("group"),
        "interchangeable": _written(encoding.get("items", [])),
        **{option: ",".join(lists.get(option, [])) for option in _LISTS},
    }
    return [
        _conflict(name, stored[name], asked[name]) for name in asked if asked[name] != stored[name]
    ]


def _written(items: list[list[str]]) -> str:
    return ",".join("+".join(item) for item in items)


def _conflict(option: str, stored: str | None, asked: str | None) -> str:
    return f"it has {flag(option)} {stored or 'none'}, not {asked or 'none'}"
