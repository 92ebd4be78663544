"""The side and the orientation of a joint in a scan."""
