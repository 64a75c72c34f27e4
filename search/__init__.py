"""How one candidate network is found."""
