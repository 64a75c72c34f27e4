"""Rules learned from poker hands, in words and scored."""

from typing import Any

from objectives.challenge import Challenge
from objectives.poker.hands import CLASSES, SYMMETRY
from search.rule_learning.lists import apply_rules, learn_rules
from studies.analyses.rule_text import rule_text


def rule_list(challenge: Challenge, seed: int) -> dict[str, Any]:
    """What `fewest rules --json` prints."""
    rules = list(learn_rules(challenge.train, SYMMETRY, seed))
    listed = [
        {
            "if": rule_text(rule.conditions) or "any other hand",
            "then": CLASSES[rule.label],
            "support": rule.support,
            "confidence": rule.confidence,
        }
        for rule in rules
    ]
    result: dict[str, Any] = {"rules": listed, "seed": seed, "notes": list(challenge.notes)}
    for part, rows in (("train", challenge.train), ("test", challenge.test)):
        errors = int((apply_rules(rules, rows.x, SYMMETRY) != rows.y).sum())
        result[f"{part}_rows"], result[f"{part}_errors"] = len(rows), errors
        result[f"{part}_accuracy"] = 1 - errors / len(rows)
    return result
