"""The colours that all the pages share."""

import numpy as np

from osteoshape.arrays import Array, Floats
from osteoshape.registration.fit import Status

INK = "#44505e"
STATUS_COLOURS = {Status.OK: "#2e8b63", Status.DOUBTFUL: "#e09f14", Status.LOST: "#d1454b"}
OVERLAP, FAR = "#00c8f0", "#e3e7ec"  # In a map of the joint space.
# Even steps along the colour maps of van der Walt and Smith (CC0).
VIRIDIS = "440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725"
MAGMA = "000004 1d1147 51127c 832681 b73779 e75263 fc8961 fec488 fcfdbf"


def rgba(colour: str) -> Array:
    return np.frombuffer(bytes.fromhex(colour.lstrip("#") + "ff"), np.uint8)


def along(colour_map: str, shares: Floats) -> Array:
    """8-bit colours (..., 4) for shares from 0 to 1."""
    steps = np.array([rgba(colour) for colour in colour_map.split()])
    places = np.linspace(0, 1, len(steps))
    return np.stack([np.interp(shares, places, each) for each in steps.T], -1).astype(np.uint8)
