"""What counts as success: challenges, rules, networks and their scores."""
