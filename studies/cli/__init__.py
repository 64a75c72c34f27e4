"""The `fewest` command."""
