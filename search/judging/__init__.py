"""How a trial's networks are scored."""
