"""Stands in for what only desktop Slicer has: PythonQt, a few widgets and `slicer.app`.

MRML and `slicer.util` stay real. Tests use it through the `desktop` fixture.
"""
