"""From a file's bytes, or rows in memory, to cells. Knows nothing of challenges."""
