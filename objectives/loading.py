"""From a user's data options to a challenge, by way of its domain."""

from objectives.challenge import Challenge, Inputs
from objectives.domain import Domain
from objectives.files.source import Source
from objectives.options import DataOptions
from objectives.poker.domain import Poker
from objectives.spec import Spec
from objectives.tables.domain import Table

_DOMAINS: dict[str, Domain] = {"poker": Poker(), "table": Table()}


def domain_of(spec: Spec) -> Domain:
    return _DOMAINS[spec.kind]


def domain_for(options: DataOptions) -> Domain:
    return _DOMAINS["table" if options.has("label") else "poker"]


def load_challenge(options: DataOptions) -> Challenge:
    return domain_for(options).load(options)


def read_inputs(source: Source, spec: Spec) -> Inputs:
    """Read rows for a network that was trained under this spec."""
    return domain_of(spec).read_inputs(source, spec)
