"""A found network as a submission: a script, saved models, weights and a report."""

from studies.export.files import as_zip, export_trial, write
from studies.export.submission import Submission

__all__ = ["Submission", "as_zip", "export_trial", "write"]
