"""Judging a saved model against the rules, trusting nothing that is said about it."""

from studies.verify.verdict import Verdict, verify

__all__ = ["Verdict", "verify"]
