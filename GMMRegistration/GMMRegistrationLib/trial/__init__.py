"""A trial and its views as nodes, and the ways in from files and drawings."""
