"""How one network is trained and made small. Imports nothing else of the search."""
