"""Bones in a CT, finished and judged: from strokes, or from rough labels."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy import ndimage
from threadpoolctl import threadpool_limits

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.geometry.boxes import corner
from osteoshape.segmentation.checks.bones import bone_doubts, hidden_joint_notes
from osteoshape.segmentation.features.intensity import in_hounsfield_units, require_ct
from osteoshape.segmentation.labels import UNMARKED, distinct
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.prior import Segmentation
from osteoshape.segmentation.strokes.separate import separate_bones
from osteoshape.segmentation.surfaces.finish import LEAST_PIECE, FinishedBones, finish_bones
from osteoshape.segmentation.surfaces.shape_models import guided_by_models, modelled_labels

_MOST_BONES = 64
_LEAST_MARKED_PIECE = 0.002
_LEAST_KEPT = 0.5


def from_strokes(ct: Picture, marks: Array, names: Mapping[int, str]) -> Segmentation:
    """`marks` has a bone's label, 0 for background and -1 where nothing is marked."""
    ct = _checked(ct)
    values, numbers = _numbered(ct, marks)
    titles = _titles(values, names)
    with threadpool_limits(1):
        finished = _finished(ct, separate_bones(ct, numbers), titles, _LEAST_MARKED_PIECE)
        labels = finished.labels
        lost = _lost(numbers, labels)
        notes = tuple(_about_pieces(labels, labels, titles))
        np.copyto(labels, numbers, "unsafe", where=numbers != UNMARKED)
        return _judged(ct, finished, values, titles, lost, notes)


def from_rough_labels(ct: Picture, rough: Array, names: Mapping[int, str]) -> Segmentation:
    ct = _checked(ct)
    values, numbers = _numbered(ct, rough)
    numbers, titles = numbers.clip(0).view(np.uint8), _titles(values, names)
    with threadpool_limits(1):
        finished = _finished(ct, numbers, titles, LEAST_PIECE)
        notes = tuple(_about_pieces(numbers, finished.labels, titles))
        return _judged(ct, finished, values, titles, _lost(numbers, finished.labels), notes)


def _finished(
    ct: Picture, rough: Array, titles: Mapping[int, str], least_piece: float
) -> FinishedBones:
    present = distinct(rough)
    kinds = {label: kind for label, kind in modelled_labels(titles).items() if label in present}
    return finish_bones(ct, guided_by_models(ct, rough, kinds), least_piece, single=kinds)


def _about_pieces(given: Array, found: Array, titles: Mapping[int, str]) -> Iterator[str]:
    """Notes on the labels that hold several bones, and on sizeable pieces that were dropped."""
    for label, box in enumerate(ndimage.find_objects(found), 1):
        if box and (count := ndimage.label(found[box] == label)[1]) > 1:
            yield f"There are {count} separate bones in {titles[label]}."
    for label, box in enumerate(ndimage.find_objects(given) if given is not found else [], 1):
        if box and (kept := found[box] == label).any():
            pieces, _ = ndimage.label(given[box] == label)
            sizes = np.bincount(pieces.ravel())
            sizes[0] = sizes[pieces[kept]] = 0
            if sizes.max() > LEAST_PIECE * np.count_nonzero(kept):
                places = np.argwhere(pieces == sizes.argmax()) + corner(box)
                where = ", ".join(map(str, places[len(places) // 2, ::-1]))
                yield f"A stray piece of {titles[label]} near voxel ({where}) was dropped."


def _lost(given: Array, found: Array) -> list[int]:
    """The labels whose given voxels lie half or more outside the bone that was found for them."""
    before, after = given[given > 0], found[given > 0]
    counts, kept = np.bincount(before), np.bincount(before, after == before)
    return list(np.flatnonzero((counts > 0) & (kept <= _LEAST_KEPT * counts)).tolist())


def _checked(ct: Picture) -> Picture:
    if len(ct.shape) == 3 and not ct.is_colour:
        ct = in_hounsfield_units(ct)
    require_ct(ct)
    return ct


def _numbered(ct: Picture, labels: Array) -> tuple[Array, Array]:
    """The values from the background's on, and the map with their places in that list."""
    if labels.shape != ct.shape:
        raise InputError(f"the labels are {labels.shape}, and the CT is {ct.shape}")
    found = distinct(labels)
    if found.min() < UNMARKED or (found % 1).any():
        raise InputError("labels must be whole numbers from 0, or -1 where nothing is marked")
    if not (bones := found[found > 0].astype(int).tolist()):
        raise InputError("no bone is marked; paint a stroke inside each")
    if len(bones) > _MOST_BONES:
        raise InputError(f"there are {len(bones)} labels; give at most {_MOST_BONES} at a time")
    numbers = -(labels == UNMARKED).view(np.int8)
    places = np.flatnonzero(labels > 0)
    numbers.flat[places] = 1 + np.searchsorted(bones, labels.flat[places])
    return np.array([0, *bones], np.min_scalar_type(bones[-1])), numbers


def _titles(values: Array, names: Mapping[int, str]) -> dict[int, str]:
    return {n: names.get(value, f"label {value}") for n, value in enumerate(values.tolist())}


def _judged(
    ct: Picture,
    finished: FinishedBones,
    values: Array,
    titles: Mapping[int, str],
    lost: Sequence[int],
    notes: tuple[str, ...],
) -> Segmentation:
    labels, uncertainty = finished.labels, np.zeros(ct.shape, np.uint8)
    notes += hidden_joint_notes(ct, finished.hidden_joints, titles, uncertainty)
    doubts = bone_doubts(ct, labels, titles, uncertainty, single=True)
    doubts += tuple(f"much of what marks {titles[n]} lies outside the bone found" for n in lost)
    return Segmentation(values[labels], uncertainty, doubts, mirrored=False, notes=notes)
