"""From poses to anatomy: axes, joint angles, contact and smoothing."""
