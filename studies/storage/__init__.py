"""Studies in SQLite or PostgreSQL. Reading one needs neither Optuna nor TensorFlow."""

from studies.storage.database import Database
from studies.storage.errors import NoStudy
from studies.storage.study import Study, choose_study, list_studies, open_study

__all__ = ["Database", "NoStudy", "Study", "choose_study", "list_studies", "open_study"]
