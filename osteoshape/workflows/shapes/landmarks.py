"""Landmarks that were placed on one surface or a few, carried to every specimen."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.io.files.atomic import atomic_folder, write_text
from osteoshape.io.files.reading import FilePath, guards_inputs
from osteoshape.io.landmarks import read_ensemble
from osteoshape.io.landmarks.markups import write_markups
from osteoshape.io.meshes.specimens import read_surfaces
from osteoshape.io.meshes.writer import file_stems
from osteoshape.shapes.correspondence.surfaces.sampling import MIRROR
from osteoshape.shapes.correspondence.transfer import heights_above, transfer_landmarks
from osteoshape.shapes.ensemble import Ensemble
from osteoshape.shapes.names import listed
from osteoshape.shapes.options import CorrespondenceOptions
from osteoshape.shapes.procrustes import mean_on_first
from osteoshape.workflows.record import RECORD, Record
from osteoshape.workflows.shapes.specimens import (
    Progress,
    Specimens,
    as_paths,
    open_specimens,
    read_specimens,
)

_MEAN = "mean"
_RAS = np.array([-1.0, -1.0, 1.0])
_LIES_ON = 0.015  # The median landmark's height above its surface, as a share of the size.


@dataclass(frozen=True, eq=False)
class LandmarksResult:
    """What `carry_landmarks` returns."""

    landmarks: Ensemble
    record: Record[Sequence[str]]

    @guards_inputs
    def save(self, folder: FilePath) -> None:
        """Write a markups file for each specimen, and the record."""
        stems = file_stems(self.landmarks.names).values()
        with atomic_folder(Path(folder), "landmarks") as staging:
            for stem, points in zip(stems, self.landmarks.points, strict=True):
                write_markups(staging / f"{stem}.mrk.json", self.landmarks.point_names, points)
            write_text(staging / RECORD, self.record.to_json())


@guards_inputs
def carry_landmarks(
    specimens: Specimens,
    placed: Specimens,
    correspondence: CorrespondenceOptions = CorrespondenceOptions(),
    *,
    label: int | str | None = None,
    progress: Progress = None,
) -> LandmarksResult:
    """Carry landmarks to every surface, as `osteoshape landmarks` does.

    Parameters
    ----------
    specimens, correspondence, label, progress
        As for `read_specimens`: n surfaces.
    placed : path, list of paths, ndarray of shape (e, p, 3), or Ensemble
        The p landmarks of one specimen or more, or of the mean that `build_shape_model` gives.
        Each set belongs to the surface that it is named after, or else to the one it lies on.

    Returns
    -------
    LandmarksResult
        `landmarks` is an `Ensemble` whose `points` (n, p, 3) lie on each specimen as it was given.
        `record` has the version, options and decisions, and `save(folder)` writes what the
        command writes.

    Examples
    --------
    >>> from osteoshape.geometry.mesh import Mesh
    >>> from osteoshape.io.shipped import shipped_model
    >>> femur = shipped_model("femur", "left")
    >>> femurs = {"a": Mesh(femur.mean, femur.faces), "b": Mesh(femur.mean + 100, femur.faces)}
    >>> carried = osteoshape.carry_landmarks(femurs, [femur.mean[[0, 500, 1000]]])
    >>> (carried.landmarks.points[1, 0] - femur.mean[0]).round()
    array([100., 100., 100.])
    >>> carried.save("landmarks")
    """
    # Meshes and landmarks may share a folder.
    marks = read_ensemble(paths) if (paths := as_paths(placed)) else open_specimens(placed)
    if not isinstance(marks, Ensemble) or marks.points.shape[2] != 3:
        raise InputError("the landmarks to carry must be points in 3-D, such as a markups file")
    if paths := as_paths(specimens):
        specimens = read_surfaces(paths, label)
    surfaces = read_specimens(specimens, correspondence, label=label, progress=progress)
    if surfaces.faces is None:
        raise InputError("landmarks are carried between surfaces; give meshes or label maps")
    if any(fit.bone for fit in surfaces.fits):
        raise InputError("landmarks are carried on one bone at a time; open that bone alone")
    names = [*surfaces.names, _MEAN]
    shapes = np.concatenate([surfaces.points, [mean_on_first(surfaces.points)]])
    signs = np.where(np.array([*surfaces.mirrored(), False])[:, None], MIRROR, 1)[:, None]
    meshes = [Mesh(each, surfaces.faces) for each in shapes * signs]
    hosts = [
        _host(name, points, names, meshes)
        for name, points in zip(marks.names, marks.points, strict=True)
    ]
    owners, turned = (np.array(each) for each in zip(*hosts, strict=True))
    if len(set(turned)) > 1:
        raise InputError(
            "some landmarks lie on their surfaces as RAS and some as LPS; save all alike"
        )
    turn = _RAS if turned[0] else 1
    examples = marks.points * turn * signs[owners]
    carried = transfer_landmarks(surfaces.points, surfaces.faces, shapes[owners], examples)
    labels = list(marks.point_names) or [str(at + 1) for at in range(carried.shape[1])]
    notes = [
        *surfaces.notes,
        f"Carried from {listed([names[at] for at in dict.fromkeys(owners)])}.",
    ]
    if turned[0]:
        notes.append("The meshes are RAS, and the landmarks are written in LPS as they were given.")
    if lost := [labels[at] for at in np.flatnonzero(np.isnan(carried[0, :, 0]))]:
        notes.append(f"Unplaced, or off the part that all specimens share: {listed(lost)}.")
    landmarks = Ensemble(surfaces.names, carried * signs[:-1] * turn, labels)
    return LandmarksResult(landmarks, Record({"label": label, **asdict(correspondence)}, notes))


def _host(name: str, points: Floats, names: list[str], meshes: list[Mesh]) -> tuple[int, bool]:
    """The surface that landmarks lie on, and whether they do so only after a half turn about z."""
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        raise InputError(f"{name} has no placed landmarks; place some, or leave it out")
    heights = {
        (at, turned): float(np.median(heights_above(meshes[at], points * (_RAS if turned else 1))))
        for at in (
            [names.index(name)] if name in names and not name.isdecimal() else range(len(names))
        )
        for turned in (False, True)
    }
    best, second, *_ = sorted(heights, key=heights.__getitem__)
    if heights[best] > _LIES_ON:
        where = "that specimen" if len(heights) == 2 else "any specimen that was kept"
        raise InputError(f"the landmarks of {name} do not lie on {where}, in either LPS or RAS")
    # The mean lies where the first specimen does, and is a close rival only if they are alike.
    are_rivals = second[0] != best[0] and len(names) - 1 not in (best[0], second[0])
    if are_rivals and heights[second] <= 2 * heights[best]:
        raise InputError(
            f"the landmarks of {name} could be on {names[best[0]]} or on {names[second[0]]}; "
            "name them after their specimen"
        )
    return best
