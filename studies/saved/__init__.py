"""Running and judging saved models, trusting nothing that is said about them."""
