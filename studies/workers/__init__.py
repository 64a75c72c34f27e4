"""A launcher, and the worker processes that run its trials."""
