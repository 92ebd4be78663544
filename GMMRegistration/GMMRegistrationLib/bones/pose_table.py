"""The table that holds one bone's results, a row to a frame."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from slicer.util import NodeModify

from osteoshape.arrays import Floats
from osteoshape.registration.fit import Fit, Review, Status
from osteoshape.scene.nodes import Node, Scene
from osteoshape.scene.storage.memo import remember, remembered
from osteoshape.scene.storage.tables import (
    Cell,
    add_missing_column,
    add_table,
    read_column,
    read_row,
    write_columns,
    write_row,
)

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
    "rig_sd_mm": "",
    "review": "",
}


class Row(NamedTuple):
    """One frame's result. Two readings are equal unless the row was written in between."""

    fit: Fit | None = None
    pinned: bool = False

    @property
    def review(self) -> Review | None:
        return self.fit.review if self.fit else None

    @property
    def is_held(self) -> bool:
        """Whether tracking must leave its pose, or the lack of one, as it is."""
        return self.pinned or self.review is not None


def add_pose_table(scene: Scene, name: str) -> Node:
    return add_table(scene, name, _BLANK)


@dataclass(frozen=True)
class PoseTable:
    """The record of the poses. A saved transform sequence keeps only six digits of them."""

    node: Node
    bone: str

    def __post_init__(self) -> None:
        for title in "rig_sd_mm", "review":  # Older scenes lack them.
            add_missing_column(self.node, title)

    def reset(self, frame_count: int) -> None:
        columns = {title: [cell] * frame_count for title, cell in _BLANK.items()}
        with NodeModify(self.node):
            write_columns(self.node, columns | {"frame": list(range(frame_count))})
            remember(self.node, "rows", self._stamp, [Row()] * frame_count)

    def write(self, fit: Fit, pinned: bool) -> None:
        review, fit = fit.review, fit.unreviewed
        numbers = [""] * 12 if fit.pose is None else map(repr, fit.pose[:3].ravel().tolist())
        spread = [] if fit.covariance is None else fit.covariance.ravel().tolist()
        cells: dict[str, Cell] = {
            "status": str(fit.status),
            "reason": fit.reason,
            "support": fit.support,
            "residual_mm": fit.residual_mm,
            "pinned": int(pinned),
            "covariance": " ".join(map(repr, spread)),
            "rig_sd_mm": repr(float(fit.rig_sd_mm)) if fit.rig_sd_mm else "",
            "review": str(review or ""),
        }
        self._write(fit.frame, cells | dict(zip(_POSE_COLUMNS, numbers, strict=True)))

    def clear(self, frame: int) -> None:
        self._write(frame, _BLANK | {"frame": frame})

    def rows(self) -> list[Row]:
        return list(self._rows)

    def row(self, frame: int) -> Row:
        return self._rows[frame]

    def fit(self, frame: int) -> Fit | None:
        """A frame's fit, if it has one. Its arrays are read-only."""
        return self._rows[frame].fit

    def fit_if_any(self, frame: int) -> Fit | None:
        """None, too, for a frame beyond either end."""
        return self.fit(frame) if 0 <= frame < len(self._rows) else None

    def fits(self) -> list[Fit]:
        return [row.fit for row in self._rows if row.fit]

    def pose(self, frame: int) -> Floats | None:
        fit = self.fit(frame)
        return None if fit is None or fit.pose is None else fit.pose.copy()

    def pin(self, frame: int) -> Floats | None:
        """The pose, if it is pinned or accepted."""
        return self.pose(frame) if self._rows[frame].is_held else None

    def pins(self) -> dict[int, Floats]:
        fits = (row.fit for row in self._rows if row.is_held and row.fit)
        return {fit.frame: fit.pose.copy() for fit in fits if fit.pose is not None}

    def has_poses(self) -> bool:
        return any(row.fit and row.fit.pose is not None for row in self._rows)

    def exact_text(self) -> str:
        """The columns that kinematics depend on. A saved scene keeps every digit of them."""

        def read() -> str:
            reviewed = ["review"] if any(row.review for row in self._rows) else []
            titles = "status", *_POSE_COLUMNS, "covariance", *reviewed
            return ", ".join(repr(read_column(self.node, title)) for title in titles)

        return remembered(self.node, "text", self._stamp, read)

    @property
    def _stamp(self) -> int:
        return int(self.node.GetTable().GetMTime())

    @property
    def _rows(self) -> list[Row]:
        return remembered(self.node, "rows", self._stamp, self._read)

    def _read(self) -> list[Row]:
        rows = zip(*(read_column(self.node, title) for title in _BLANK), strict=True)
        return [self._parse(k, dict(zip(_BLANK, row, strict=True))) for k, row in enumerate(rows)]

    def _write(self, frame: int, cells: dict[str, Cell]) -> None:
        rows = self._rows
        with NodeModify(self.node):
            write_row(self.node, frame, cells)
            rows[frame] = self._parse(frame, read_row(self.node, frame))
            remember(self.node, "rows", self._stamp, rows)

    def _parse(self, frame: int, cells: dict[str, Cell]) -> Row:
        if not cells["status"]:
            return Row()
        top, spread = [cells[title] for title in _POSE_COLUMNS], str(cells["covariance"]).split()
        fit = Fit(
            frame,
            self.bone,
            Status(str(cells["status"])),
            _square([*top, 0, 0, 0, 1], 4) if top[0] else None,
            str(cells["reason"]),
            float(cells["support"]),
            float(cells["residual_mm"]),
            covariance=_square([*spread], 6) if spread else None,
            rig_sd_mm=float(cells["rig_sd_mm"] or 0),
        )
        review = Review(str(cells["review"])) if cells["review"] else None
        return Row(fit.reviewed(review), bool(cells["pinned"]))


def _square(numbers: list[Cell], side: int) -> Floats:
    """A square matrix. It is read-only, since every reader of the row shares it."""
    matrix = np.array([*map(float, numbers)]).reshape(side, side)
    matrix.flags.writeable = False
    return matrix
