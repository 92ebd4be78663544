"""The parts of a trial that are read from files, and their hashes."""
