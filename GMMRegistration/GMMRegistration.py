"""The file that 3D Slicer loads."""
