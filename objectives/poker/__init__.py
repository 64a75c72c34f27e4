"""The UCI Poker Hand challenge."""
