"""Segmenting a CT with the knee prior: find bone, match the shapes, name it, and finish it."""

from dataclasses import replace
from operator import add

import numpy as np
from scipy import ndimage, special
from threadpoolctl import threadpool_limits

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.geometry.boxes import Box, box_of, corner, widened
from osteoshape.segmentation.checks.bones import Fault, find_faults, hidden_joint_notes, worded
from osteoshape.segmentation.features.cells import averaged
from osteoshape.segmentation.features.intensity import in_hounsfield_units
from osteoshape.segmentation.knee.bone_map import BoneMap, body_box, map_bone
from osteoshape.segmentation.knee.doubts import scant_bones, shape_faults, side_doubts
from osteoshape.segmentation.knee.far_ends import find_far_ends
from osteoshape.segmentation.knee.matching import CoreDistances
from osteoshape.segmentation.knee.naming import OTHER, name_bones
from osteoshape.segmentation.knee.prior import BONES, FoundKnee, label_of
from osteoshape.segmentation.knee.search import Knee, find_knees
from osteoshape.segmentation.labels import BACKGROUND, UNMARKED
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.prior import Segmentation
from osteoshape.segmentation.surfaces.finish import FinishedBones, finish_bones

_SURE = 5  # Log-odds.
_LEAST_PIECE = 0.02
_NO_KNEE = (
    "no knee was found. The knee prior needs a CT in Hounsfield units and millimetres "
    "that holds the end of an adult's femur or tibia; for other images, learn a prior"
)


def segment_knees(ct: Picture, scribbles: Array | None = None) -> Segmentation:
    """The bones of every knee in a CT, labelled from 1 in the order of `BONES`.

    Args:
        scribbles: On the scan's grid: a label where it is known, elsewhere -1.
    """
    if len(ct.shape) != 3 or ct.is_colour:
        raise InputError("the knee prior needs a 3-D CT; for other images, learn or load a prior")
    if scribbles is not None:
        _check_scribbles(scribbles, ct)
    scan = in_hounsfield_units(ct)
    if not scan.pixels[body := body_box(scan)].size:
        raise InputError(_NO_KNEE)
    ct = replace(scan, pixels=np.ascontiguousarray(scan.pixels[body]))
    drawn = None if scribbles is None else scribbles[body]
    with threadpool_limits(1):
        knees, finished, chances, faults = _numbered_bones(ct, drawn)
    labels, uncertainty = np.zeros((2, *scan.shape), np.uint8)
    found = []
    for number, knee in enumerate(knees):
        box, own = _own_labels(finished.labels, number, drawn)
        np.copyto(labels[body][box], own, where=own > 0)
        first = (corner(body) + corner(box)).tolist()
        box = tuple(map(slice, first, map(add, first, own.shape)))
        found.append(FoundKnee(knee.side, box, own, scant_bones(knee, own)))
    np.minimum(
        np.subtract(100, chances, out=chances, where=labels[body] > 0), 50, out=uncertainty[body]
    )
    if scribbles is not None:
        labels[scribbles >= 0], uncertainty[scribbles >= 0] = scribbles[scribbles >= 0], 0
    titles = dict(enumerate((f"the {knee.side} {bone}" for knee in knees for bone in BONES), 1))
    start = corner(body) * ct.spacing
    for pair, places in finished.hidden_joints.items():
        numbers, kinds = np.divmod(np.subtract(pair, 1), len(BONES))
        if "femur" in (names := [BONES[kind] for kind in kinds]):  # Only its joints are measured.
            [note] = hidden_joint_notes(scan, {pair: places + start}, titles, uncertainty)
            found[numbers[0]].notes[note] = names
    faults = [replace(each, places=each.places + start) for each in faults]
    doubts = (*side_doubts(knees), *worded(scan, faults, titles, uncertainty))
    mirrored = any(knee.side == "right" for knee in knees)
    return Segmentation(labels, uncertainty, doubts, mirrored, knees=tuple(found))


def _numbered_bones(
    ct: Picture, scribbles: Array | None
) -> tuple[list[Knee], FinishedBones, Array, list[Fault]]:
    """The knees, four labels for each, the chance of bone in per cent, and the labels' faults."""
    bones = map_bone(ct)
    cores = CoreDistances.of(bones) if (bones.core > 0).any() else None
    if cores is None or not (knees := find_knees(cores)):
        raise InputError(_NO_KNEE)
    knees.sort(key=lambda knee: knee.side)
    matches = [found for knee in knees for found in knee.bones.values()]
    ends = {
        label_of(number, name): end
        for number, knee in enumerate(knees)
        for name, end in find_far_ends(cores, knee).items()
    }
    marks = None if scribbles is None else _marks(scribbles, bones, knees)
    rough, chances = _on_scan(bones, name_bones(bones, matches, ends, marks), ct.shape)
    finished = finish_bones(ct, rough, _LEAST_PIECE, near=True)
    faults = [
        *shape_faults(ct, finished.labels, bones, cores, matches, ends),
        *find_faults(ct, finished.labels, single=True, parted=True),
    ]
    return knees, finished, chances, faults


def _own_labels(numbered: Array, knee: int, scribbles: Array | None) -> tuple[Box, Array]:
    """The box around one knee, and its bones in that, labelled from 1."""
    own = numbered - np.uint8(knee * len(BONES))
    own[own > len(BONES)] = 0  # Those of the knees before it have wrapped around.
    own = own[box := box_of(own)].copy()
    if scribbles is not None:
        obeyed = (scribbles[box] >= 0) & ((own > 0) | (numbered[box] == 0))
        own[obeyed] = scribbles[box][obeyed]
    return box, own


def _check_scribbles(scribbles: Array, ct: Picture) -> None:
    if scribbles.shape != ct.shape:
        raise InputError(f"the scribbles are {scribbles.shape}, and the image is {ct.shape}")
    if not UNMARKED <= scribbles.min() <= (most := scribbles.max()) <= len(BONES):
        raise InputError(f"the scribbles have label {most}, which is not in the prior")


def _marks(scribbles: Array, bones: BoneMap, knees: list[Knee]) -> Array:
    """Scribbles on the map's grid, each for the knee whose bone of that name is nearest."""
    marks = np.zeros(bones.bone.shape, np.uint8)
    for value in np.unique(scribbles[scribbles >= 0]).tolist():
        marked = averaged(scribbles == value, marks.shape) > 0
        if value == BACKGROUND:
            marks[marked] = OTHER
            continue
        places = np.argwhere(marked) @ bones.steps
        distances = [knee.bones[BONES[value - 1]].distances(places) for knee in knees]
        marks[marked] = value + len(BONES) * np.argmin(distances, axis=0)
    return marks


def _on_scan(bones: BoneMap, named: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The labels with smooth borders, and the chance in per cent that a voxel is in a bone."""
    labels, chances = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
    for label, box in enumerate(ndimage.find_objects(named), 1):
        if box:
            part, _ = widened(box, 3)
            own = named[part] == label
            odds = bones.bone[part].clip(-_SURE, _SURE)
            odds = np.where(own, np.abs(odds), np.where(odds > 0, -_SURE, odds))
            odds[~ndimage.maximum_filter(own, 5)] = -2 * _SURE
            place, odds = bones.on_scan(odds.astype(np.float32), part, shape)
            labels[place][odds > 0] = label
            per_cent = np.rint(100 * special.expit(odds, out=odds)).astype(np.uint8)
            np.maximum(chances[place], per_cent, out=chances[place])
    return labels, chances
