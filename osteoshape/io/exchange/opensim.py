"""Joint angles as an OpenSim motion file."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.io.files.atomic import write_text
from osteoshape.kinematics.analysis import Motion
from osteoshape.registration.fit import Status

_TO_OPENSIM_UNITS = {"deg": 1.0, "mm": 0.001}


def write_mot(path: Path, motion: Motion, times: Floats, kept: Collection[Status]) -> None:
    """Seconds, degrees and metres. A frame of another status is NaN: left out, it would be
    interpolated without a trace."""
    columns = {"time": times}
    for joint in motion.joints:
        good = np.array([status in kept for status in joint.status], bool)
        for name, curve in joint.curves.items():
            quantity, unit = name.rsplit("_", 1)
            label = re.sub(r"\W", "_", f"{joint.name}_{quantity}")
            if label in columns:
                raise InputError(f"two curves would both be named {label}; rename a bone")
            columns[label] = np.full(len(times), np.nan)
            columns[label][joint.frames[good]] = curve.values[good] * _TO_OPENSIM_UNITS[unit]
    table = np.column_stack(list(columns.values()))
    sizes = f"nRows={len(table)}", f"nColumns={len(columns)}"
    # In version 1, OpenSim's Storage reads the first NaN as 0 and drops every row after it.
    header = ["Coordinates", "version=2", *sizes, "inDegrees=yes", "endheader", "\t".join(columns)]
    rows = ["\t".join(f"{value:z.8f}" for value in row).replace("nan", "NaN") for row in table]
    write_text(path, "\n".join(header + rows) + "\n")
