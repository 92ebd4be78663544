"""The bones of a trial that gives their CT and no model."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from osteoshape import __version__
from osteoshape.errors import InputError
from osteoshape.geometry.label_surface import label_surface
from osteoshape.geometry.volume import Volume
from osteoshape.io.files.reading import naming
from osteoshape.io.meshes.bone_surfaces import ModelReader
from osteoshape.io.trials.fingerprint import fingerprint
from osteoshape.io.trials.reuse import reused
from osteoshape.io.trials.saved_scans import saved_scans
from osteoshape.kinematics.names import side_of
from osteoshape.kinematics.segmented import SegmentedBone, SegmentedScan
from osteoshape.registration.trial import Bone, Side
from osteoshape.segmentation.knee.prior import BONES, choose_side, label_of


class SegmentingReader(ModelReader):
    """It also segments a knee's bones: each CT once, and not at all if `results` hold it."""

    def __init__(self, results: Path | None = None) -> None:
        super().__init__()
        self._results = results
        self._found: dict[Path, SegmentedScan] = {}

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
                self._found[path] = self._saved(ct) or reused(_segmented, ct)
            scan = self._found[path]
            label = label_of(choose_side(scan.sides, side or side_of(name)), kind)
            if not (inside := scan.labels.voxels == label).any():
                raise InputError(f"no {kind} was found in this scan; give the bone a 'model'")
        mesh = reused(label_surface, Volume(inside, scan.labels.affine))
        return SegmentedBone(name, mesh, ct=ct.around(mesh.vertices), scan=scan, label=label)

    def found_side(self, names: Sequence[str]) -> Side | None:
        """The side of the one knee that was segmented, unless it is doubted or names give sides."""
        scans = self._found.values()
        if any(map(side_of, names)) or any(scan.doubts for scan in scans):
            return None
        sides = {side for scan in scans for side in scan.sides}
        return sides.pop() if len(sides) == 1 else None

    def _saved(self, ct: Volume) -> SegmentedScan | None:
        scans = saved_scans(self._results) if self._results else ()
        return next((scan for scan in scans if scan.ct_hash == fingerprint(ct)), None)


def _segmented(ct: Volume) -> SegmentedScan:
    from osteoshape.segmentation.knee.segment import segment_knees
    from osteoshape.segmentation.picture import Picture

    found = segment_knees(Picture.of_volume(ct))
    level = logging.WARNING if found.doubts or found.notes else logging.INFO
    logging.getLogger(__name__).log(level, "Segmented the trial's CT. %s", found.remark)
    labels = np.zeros(ct.voxels.shape, np.uint8)
    notes: dict[str, list[int]] = {}
    for number, knee in enumerate(found.knees):
        np.add(knee.labels, number * len(BONES), out=labels[knee.box], where=knee.labels > 0)
        notes |= {note: [label_of(number, n) for n in names] for note, names in knee.notes.items()}
    part, sides = Volume(labels, ct.affine).trimmed(), [knee.side for knee in found.knees]
    return SegmentedScan(part, fingerprint(ct), __version__, sides, [*found.doubts], notes)
