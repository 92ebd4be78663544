"""Learning a prior from examples."""
