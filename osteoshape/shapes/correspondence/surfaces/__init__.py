"""A specimen's surface, made ready for fitting."""
