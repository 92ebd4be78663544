"""Landmarks and outlines, in the files that morphometricians hold."""

from osteoshape.io.landmarks.files import SUFFIXES, read_ensemble
from osteoshape.io.landmarks.links import read_links

__all__ = ["SUFFIXES", "read_ensemble", "read_links"]
