"""From a file's bytes to its cells. Knows nothing of challenges."""
