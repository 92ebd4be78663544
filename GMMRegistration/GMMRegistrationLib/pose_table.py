"""The table that holds one bone's results, a row to a frame."""

import math
from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import make_pose
from osteoshape.registration.fit import Fit, Status
from osteoshape.scene.nodes import Node, Scene, modifying
from osteoshape.scene.tables import Cell, add_table, read_column, read_row, write_row

_POSE_COLUMNS = [f"m{row}{column}" for row in range(3) for column in range(4)]
_BLANK: dict[str, Cell] = {
    "frame": 0,
    "status": "",
    "reason": "",
    "support": math.nan,
    "residual_mm": math.nan,
    "pinned": 0,
    **dict.fromkeys(_POSE_COLUMNS, ""),
    "covariance": "",
}


def add_pose_table(scene: Scene, name: str) -> Node:
    return add_table(scene, name, _BLANK)


@dataclass(frozen=True)
class PoseTable:
    """The record of the poses. A saved transform sequence keeps only six digits of them."""

    node: Node
    bone: str

    def reset(self, frame_count: int) -> None:
        with modifying(self.node):
            self.node.GetTable().SetNumberOfRows(0)
            self.node.GetTable().Modified()
            for frame in range(frame_count):
                self.clear(frame)

    def write(self, fit: Fit, pinned: bool) -> None:
        numbers = [""] * 12 if fit.pose is None else map(repr, fit.pose[:3].ravel().tolist())
        spread = [] if fit.covariance is None else fit.covariance.ravel().tolist()
        cells: dict[str, Cell] = {
            "status": str(fit.status),
            "reason": fit.reason,
            "support": fit.support,
            "residual_mm": fit.residual_mm,
            "pinned": int(pinned),
            "covariance": " ".join(map(repr, spread)),
        }
        write_row(self.node, fit.frame, cells | dict(zip(_POSE_COLUMNS, numbers, strict=True)))

    def fit(self, frame: int) -> Fit | None:
        row = read_row(self.node, frame)
        if not row["status"]:
            return None
        spread = str(row["covariance"]).split()
        return Fit(
            frame,
            self.bone,
            Status(str(row["status"])),
            _pose(row),
            str(row["reason"]),
            float(row["support"]),
            float(row["residual_mm"]),
            covariance=np.array(spread, float).reshape(6, 6) if spread else None,
        )

    def fits(self) -> list[Fit]:
        return [fit for frame in self._frames_with("status") if (fit := self.fit(frame))]

    def clear(self, frame: int) -> None:
        write_row(self.node, frame, _BLANK | {"frame": frame})

    def copy(self) -> "PoseTable":
        """A copy outside the scene."""
        node = self.node.CreateNodeInstance()
        node.UnRegister(None)
        node.GetTable().DeepCopy(self.node.GetTable())
        return PoseTable(node, self.bone)

    def frames_unlike(self, other: "PoseTable") -> list[int]:
        ours, theirs = (
            zip(*(map(str, read_column(table.node, title)) for title in _BLANK), strict=True)
            for table in (self, other)
        )
        return [frame for frame, (a, b) in enumerate(zip(ours, theirs, strict=True)) if a != b]

    def exact_columns(self) -> list[list[Cell]]:
        """What kinematics depend on, all of which a saved scene keeps to the last digit."""
        return [read_column(self.node, title) for title in ("status", *_POSE_COLUMNS, "covariance")]

    def pose(self, frame: int) -> Floats | None:
        return _pose(read_row(self.node, frame))

    def pin(self, frame: int) -> Floats | None:
        row = read_row(self.node, frame)
        return _pose(row) if row["pinned"] else None

    def frames_with_pose(self) -> list[int]:
        return self._frames_with(_POSE_COLUMNS[0])

    def pins(self) -> dict[int, Floats]:
        frames = self._frames_with("pinned")
        return {frame: pose for frame in frames if (pose := self.pose(frame)) is not None}

    def _frames_with(self, title: str) -> list[int]:
        return [frame for frame, cell in enumerate(read_column(self.node, title)) if cell]


def _pose(row: dict[str, Cell]) -> Floats | None:
    if not row[_POSE_COLUMNS[0]]:
        return None
    top = np.array([row[title] for title in _POSE_COLUMNS], float).reshape(3, 4)
    return make_pose(top[:, :3], top[:, 3])
