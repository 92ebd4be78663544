"""From a rig's raw images to pinhole cameras: distortion, and calibration from beads."""
