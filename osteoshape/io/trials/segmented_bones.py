"""The bones of a trial that gives their CT and no model."""

import logging
from pathlib import Path

import numpy as np

from osteoshape.errors import InputError
from osteoshape.geometry.boxes import corner
from osteoshape.geometry.label_surface import label_surface
from osteoshape.geometry.rigid import make_pose
from osteoshape.geometry.volume import Volume
from osteoshape.io.files.reading import naming
from osteoshape.io.meshes.bone_surfaces import ModelReader
from osteoshape.io.trials.reuse import reused
from osteoshape.registration.trial import Bone, Side
from osteoshape.segmentation.knee.prior import BONES, FoundKnee, choose_side


class SegmentingReader(ModelReader):
    """It also segments a knee's bones, and each CT only once."""

    def __init__(self) -> None:
        super().__init__()
        self._knees: dict[Path, FoundKnee] = {}

    def segment(self, name: str, path: Path, side: Side | None) -> Bone:
        from osteoshape.kinematics.axes import bone_kind

        if (kind := bone_kind(name)) is None:
            raise InputError(
                f"{name!r} needs a 'model': only a femur, a tibia or a patella is segmented "
                "from its CT alone"
            )
        ct = self.read_ct(path)
        with naming(path):
            if path not in self._knees:
                self._knees[path] = _knee(ct, side)
            knee = self._knees[path]
            if not (inside := knee.labels == BONES.index(kind) + 1).any():
                raise InputError(f"no {kind} was found in this scan; give the bone a 'model'")
        affine = ct.affine @ make_pose(np.eye(3), corner(knee.box)[::-1])
        mesh = reused(label_surface, Volume(inside, affine))
        return Bone(name, mesh, ct=ct.around(mesh.vertices))


def _knee(ct: Volume, side: Side | None) -> FoundKnee:
    from osteoshape.segmentation.knee.segment import segment_knees
    from osteoshape.segmentation.picture import Picture

    found = reused(segment_knees, Picture.of_volume(ct))
    knee = found.knees[choose_side([knee.side for knee in found.knees], side)]
    level = logging.WARNING if found.doubts else logging.INFO
    logging.getLogger(__name__).log(level, "Segmented the trial's CT. %s", found.remark)
    return knee
