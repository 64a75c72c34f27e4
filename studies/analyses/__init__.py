"""Further questions about a study or its rows."""
