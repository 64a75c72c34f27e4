"""The value that a study minimises."""


def penalised(hidden_neurons: int, errors: int) -> float:
    """Errors add less than one, so one neuron fewer always wins and errors break ties."""
    return hidden_neurons + errors / (errors + 100)
