"""The table of joint curves, and plots of them."""

import json
import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy

from GMMRegistrationLib.tracking.plots import show_as_marks
from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.io.output.kinematics import joint_columns
from osteoshape.kinematics.analysis import Motion
from osteoshape.registration.fit import Status
from osteoshape.scene.charts import draw_chart
from osteoshape.scene.nodes import Node, Scene, plain_name, referenced_nodes
from osteoshape.scene.storage.tables import Cell, add_table, read_column, read_row, write_columns

CHART = "joint"
_DEVIATIONS_IN_95 = 1.96
_UNITS = {"deg": "degrees", "mm": "mm"}
_KEY = " (dashed: 95% limits, orange: not ok)"
_ABOUT = "OsteoShape.Kinematics"


@dataclass(frozen=True)
class JointRows:
    """Where in the table one bone's motion against `reference` is, and which curves it has."""

    reference: str
    first: int
    count: int
    curves: list[str]
    moving: str = ""


@dataclass(frozen=True)
class JointTable:
    """The curves of `kinematics.csv`: a row for each moving bone in each frame."""

    node: Node

    @classmethod
    def create(cls, scene: Scene, motion: Motion, inputs: str) -> Self:
        tables = [joint_columns(motion, joint) for joint in motion.joints]
        blank: dict[str, Cell] = {"frame": 0, "reference": "", "moving": "", "status": ""}
        blank |= {"filled": 0} | {name: math.nan for table in tables for name in table}
        columns: dict[str, list[Cell]] = {title: [] for title in blank}
        joints: dict[str, object] = {}
        for joint, table in zip(motion.joints, tables, strict=True):
            count = len(joint.frames)
            curves = [name for name in table if not name.endswith("_sd")]
            key = joint.moving if joint.moving not in joints else joint.name
            joints[key] = joint.reference, len(columns["frame"]), count, curves, joint.moving
            known = {name: values.tolist() for name, values in table.items()}
            known |= {"frame": joint.frames.tolist(), "status": list(map(str, joint.status))}
            known |= {"filled": list(map(int, joint.filled))}
            constants = blank | {"reference": joint.reference, "moving": joint.moving}
            for title, cells in columns.items():
                cells += known.get(title, [constants[title]] * count)
        node = add_table(scene, "Kinematics", blank)
        write_columns(node, columns)
        about = {"inputs": inputs, "joints": joints, "notes": list(motion.notes)}
        node.SetAttribute(_ABOUT, json.dumps(about))
        return cls(node)

    @property
    def inputs(self) -> str:
        return str(self._about["inputs"])

    @property
    def notes(self) -> list[str]:
        return list(self._about["notes"])

    @property
    def joints(self) -> dict[str, JointRows]:
        """Each joint's rows, by the name of its moving bone, or by its own if that is taken."""
        return {bone: JointRows(*rows) for bone, rows in self._about["joints"].items()}

    def title(self, key: str) -> str:
        rows = self.joints[key]
        return f"{key} on {rows.reference}" if rows.moving in ("", key) else key

    def curve(self, bone: str, name: str) -> tuple[Floats, Floats]:
        """The values, and half the width of their 95% band, which is NaN where it is unknown."""
        if bone not in self.joints or name not in self.joints[bone].curves:
            known = "; ".join(f"{k}: {', '.join(v.curves)}" for k, v in self.joints.items())
            raise InputError(f"{bone!r} has no curve {name!r}; there are {known}")
        values = np.array(self.column(bone, name), float)
        if self.node.GetColumnIndex(f"{name}_sd") < 0:
            return values, values * np.nan
        return values, _DEVIATIONS_IN_95 * np.array(self.column(bone, f"{name}_sd"), float)

    def column(self, bone: str, title: str) -> list[Cell]:
        rows = self.joints[bone]
        return read_column(self.node, title)[rows.first : rows.first + rows.count]

    def in_frame(
        self, bone: str, frame: int
    ) -> tuple[Status, bool, dict[str, tuple[float, float]]] | None:
        """The status, whether it is filled, and each curve's value and band, if it has a row."""
        rows, frames = self.joints[bone], self.node.GetTable().GetColumnByName("frame")
        found = np.flatnonzero(vtk_to_numpy(frames)[rows.first : rows.first + rows.count] == frame)
        if not len(found):
            return None
        cells = read_row(self.node, rows.first + found[0])
        curves = {
            name: (float(cells[name]), _DEVIATIONS_IN_95 * float(cells.get(f"{name}_sd", math.nan)))
            for name in rows.curves
        }
        return Status(str(cells["status"])), bool(int(cells["filled"])), curves

    def plot(self, owner: Node, bone: str, name: str) -> Node:
        values, band = self.curve(bone, name)
        frames = np.array(self.column(bone, "frame"), float)
        ok = np.array(self.column(bone, "status")) == Status.OK.value
        curves = {
            name.rpartition("_")[0].replace("_", " "): (frames, values),
            "upper 95 percent limit": (frames, values + band),
            "lower 95 percent limit": (frames, values - band),
            "doubtful": (frames[~ok], values[~ok]),
        }
        title = plain_name(self.title(bone))
        chart = draw_chart(owner, CHART, title + _KEY, ("Frame", curve_title(name)), curves)
        line, *limits, doubtful = referenced_nodes(chart, "plotSeries")
        for limit in limits:
            limit.SetColor(line.GetColor())
            limit.SetLineWidth(1)
            limit.SetLineStyle(limit.LineStyleDash)
            limit.SetMarkerStyle(limit.MarkerStyleNone)
        show_as_marks(doubtful)
        chart.SetLegendVisibility(False)  # A legend would hide the end of a rising curve.
        return chart

    @property
    def _about(self) -> dict[str, Any]:
        return dict(json.loads(self.node.GetAttribute(_ABOUT)))


def curve_title(name: str) -> str:
    """`internal_rotation_deg` as "Internal rotation (degrees)"."""
    words, _, unit = name.rpartition("_")
    return f"{words[:1].upper()}{words[1:].replace('_', ' ')} ({_UNITS[unit]})"
