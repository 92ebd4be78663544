"""The bones of a trial that gives their CT and no model."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from osteoshape.errors import InputError
from osteoshape.geometry.boxes import corner
from osteoshape.geometry.label_surface import label_surface
from osteoshape.geometry.rigid import make_pose
from osteoshape.geometry.volume import Volume
from osteoshape.io.files.reading import naming
from osteoshape.io.meshes.bone_surfaces import ModelReader
from osteoshape.io.trials.reuse import reused
from osteoshape.kinematics.names import side_of
from osteoshape.kinematics.segmented import SegmentedBone
from osteoshape.registration.trial import Bone, Side
from osteoshape.segmentation.knee.prior import BONES, choose_side

if TYPE_CHECKING:
    from osteoshape.segmentation.prior import Segmentation


class SegmentingReader(ModelReader):
    """It also segments a knee's bones, and each CT only once."""

    def __init__(self) -> None:
        super().__init__()
        self._found: dict[Path, Segmentation] = {}

    def segment(self, name: str, path: Path, side: Side | None) -> Bone:
        from osteoshape.kinematics.axes import bone_kind

        if (kind := bone_kind(name)) is None:
            raise InputError(
                f"{name!r} needs a 'model': only a femur, a tibia or a patella is segmented "
                "from its CT alone"
            )
        ct = self.read_ct(path)
        with naming(path):
            if path not in self._found:
                self._found[path] = _segmented(ct)
            found = self._found[path]
            sides = [knee.side for knee in found.knees]
            knee = found.knees[choose_side(sides, side or side_of(name))]
            if not (inside := knee.labels == BONES.index(kind) + 1).any():
                raise InputError(f"no {kind} was found in this scan; give the bone a 'model'")
        affine = ct.affine @ make_pose(np.eye(3), corner(knee.box)[::-1])
        mesh = reused(label_surface, Volume(inside, affine))
        return SegmentedBone(name, mesh, ct=ct.around(mesh.vertices), scan_doubts=found.doubts)

    def found_side(self, names: Sequence[str]) -> Side | None:
        """The side of the one knee that was segmented, unless it is doubted or names give sides."""
        scans = self._found.values()
        if any(map(side_of, names)) or any(scan.doubts for scan in scans):
            return None
        sides = {knee.side for scan in scans for knee in scan.knees}
        return sides.pop() if len(sides) == 1 else None


def _segmented(ct: Volume) -> "Segmentation":
    from osteoshape.segmentation.knee.segment import segment_knees
    from osteoshape.segmentation.picture import Picture

    found = reused(segment_knees, Picture.of_volume(ct))
    level = logging.WARNING if found.doubts else logging.INFO
    logging.getLogger(__name__).log(level, "Segmented the trial's CT. %s", found.remark)
    return found
