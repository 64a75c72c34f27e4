"""Readable rules, learned by genetic search and generalised by merging."""
