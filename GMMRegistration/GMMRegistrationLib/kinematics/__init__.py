"""Joint curves, anatomical axes and closest-point paths, as nodes."""
