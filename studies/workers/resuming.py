"""Data options that are given to a study which exists already."""

from dataclasses import replace

from objectives.challenge import Challenge
from objectives.errors import FewestError
from objectives.loading import domain_for, domain_of
from objectives.options import DataOptions
from studies.results.outlook import other_floor
from studies.storage import Study


def as_asked(study: Study, options: DataOptions) -> Challenge:
    """The study's challenge, with the rows and rules that are given, for joining to compare.

    The rows are read and split as the study's were, whatever the defaults have become since.
    """
    from studies.storage.joining import refusal

    if not options.given:
        return study.challenge()
    spec, domain = study.spec, domain_of(study.spec)
    if options.has("label") and domain_for(options) is not domain:
        raise refusal(study.name, f"its training data is {spec.train.source}, which has no --label")
    try:
        conflicts = domain.conflicts(options, spec)
        rows = domain.read_again(options, spec)[0] if options.names_rows else {}
    except FewestError as error:
        raise refusal(study.name, str(error).rstrip(".")) from None
    if conflicts:
        raise refusal(study.name, "; ".join(conflicts))
    rules = options.rules(spec.rules)
    if rules.floor != spec.rules.floor:
        cause = f"it has --accuracy {spec.rules.floor_text}, not {rules.floor_text}"
        raise FewestError(f"{refusal(study.name, cause)} {other_floor(study, rules.floor)}")
    stored = study.challenge()
    return replace(
        stored,
        train=rows.get("train", stored.train),
        test=rows.get("test", stored.test),
        rules=rules,
        folds=options.folds or spec.folds,
    )
