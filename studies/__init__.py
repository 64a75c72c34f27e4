"""Running and showing many candidates."""
