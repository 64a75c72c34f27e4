"""What a search can still hope for, in sentences."""

import shlex
from fractions import Fraction

from objectives.rules import percent
from objectives.scorecard import Scorecard
from objectives.spec import Spec
from studies.results.frontier import point
from studies.results.terminal import counted, duration
from studies.storage import Study, ranking
from studies.storage.activity import activity
from studies.storage.location import default_place

_RECENT = 1 / 3  # A gain within this last share of the time searched means that more may come.


def doubt(spec: Spec) -> str:
    """A warning, before any search, that the floor looks too high. Empty if it does not."""
    seen = spec.reference
    if not (seen and seen.wide is not None and spec.rules.floor > seen.reachable):
        return ""
    return (
        f"The {spec.rules.floor_text} floor may be out of reach: the best of four quick models "
        f"scores {seen.reachable:.1%}. The search keeps the best network of each size either way."
    )


def reach(card: Scorecard) -> str:
    """How far a network that does not pass got, to follow it as a subject."""
    if not card.estimates:
        return f"is {counted(card.errors_away, 'error')} away"
    size = counted(card.cost, card.rules.cost_noun)
    text = f"reaches {float(card.reached):.2%} with {size}"
    if card.reached < card.rules.floor:
        return f"{text}, under the {card.rules.floor_text} floor"
    if lost := card.given_up:
        return f"{text}, but its recall of {lost} is under {card.rules.recall_text}"
    return f"{text}, which could be luck" if card.rules.reserve else text


def out_of_reach(study: Study) -> list[str]:
    """Advice for a study in which no network passes, and whose floor may bend. Or nothing."""
    closest = ranking.closest(study)
    if not closest or closest.passed or study.spec.leader_split.decides:
        return []
    best = point(study)
    export = command(study, "export", "--neurons", str(best.hidden_neurons), "--out", "model")
    return [
        f"No network passes yet. The best {reach(study.scorecard(best))}.",
        *filter(None, [doubt(study.spec)]),
        f"To take it as it is: {export}",
        f"To see every size: {command(study, 'frontier')}",
    ]


def other_floor(study: Study, floor: Fraction) -> str:
    """What to do instead of changing a study's floor."""
    export = command(study, "export", "--accuracy", percent(floor), "--out", "model")
    return (
        f"A study keeps its floor, but stores the best network of each size: `{export}` takes the "
        f"smallest that reaches {percent(floor)}, and `{command(study, 'frontier')}` lists them."
    )


def still_improving(study: Study) -> bool | None:
    """Whether the last gain was recent. None before the first network."""
    gain = _last_gain(study)
    return gain and gain[0] >= (1 - _RECENT) * gain[1]


def trend(study: Study) -> str:
    if not (gain := _last_gain(study)):
        return ""
    when = f"the last gain came at {duration(gain[0])} of {duration(gain[1])} searched"
    if still_improving(study):
        return f"Still improving: {when}. A longer search may well do better."
    return f"No longer improving: {when}."


def command(study: Study, *words: str) -> str:
    """A command line that is about this study and no other."""
    where = [] if study.database.name == default_place() else ["--db", study.database.name]
    return shlex.join(["fewest", *words, *where, "--study", study.name])


def _last_gain(study: Study) -> tuple[float, float] | None:
    """When the best size, or else the closest miss, was first found; and the time searched."""
    smaller = ranking.improvements(study)
    best = smaller[-1] if smaller else ranking.closest(study)
    if not best or best.found_after_s is None or (best.passed and not study.scorecard(best).cost):
        return None
    return best.found_after_s, max(best.found_after_s, activity(study)["searched_s"])
