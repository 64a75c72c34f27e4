"""How a search is going."""

from typing import Any

from studies.results.leaderboard import as_json
from studies.results.outlook import still_improving
from studies.storage import Database, Study, list_studies, ranking
from studies.storage.activity import activity


def status(study: Study) -> dict[str, Any]:
    """What `fewest status --json` prints."""
    report = activity(study)
    best = ranking.leader(study)
    nearest = ranking.closest(study)
    report["leader"] = as_json(study, [best])[0] if best else None
    report["closest"] = None if best or not nearest else as_json(study, [nearest])[0]
    since = max(0.0, report["searched_s"] - (best.found_after_s or 0)) if best else None
    report["since_improvement_s"] = since and round(since, 1)
    report["still_improving"] = still_improving(study)
    return {"study": study.name, "track": study.track, **report, "notes": study.notes}


def summaries(database: Database) -> list[dict[str, Any]]:
    """What `fewest studies --json` prints."""
    return [
        {
            "study": study.name,
            "track": study.track,
            "kind": study.spec.kind,
            "data": study.spec.train.source,
            "trials": ranking.count(study, ranking.EVERYTHING),
            "hidden_neurons": best.hidden_neurons if (best := ranking.leader(study)) else None,
            "verdict": study.scorecard(best).verdict if best else None,
            "notes": study.notes,
        }
        for study in list_studies(database)
    ]
