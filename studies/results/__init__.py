"""A study's results: its leader, and its leaderboard and status as data and as text."""
