"""What only the knee's shape models can tell of a result: a bone that is missing or misshapen."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Array, Floats
from osteoshape.geometry.boxes import corner
from osteoshape.geometry.rigid import transform_points
from osteoshape.segmentation.checks.bones import Fault
from osteoshape.segmentation.knee.bone_map import BoneMap
from osteoshape.segmentation.knee.matching import CoreDistances, Match
from osteoshape.segmentation.knee.prior import BONES
from osteoshape.segmentation.knee.search import Knee
from osteoshape.segmentation.picture import Picture

_CLEAR_SIDE_MM2 = 1500
_JUDGED_MM2 = 1500
_LEAST_DEPTH_MM = 1.0  # Of volume over area. A fibula's shaft has about 3.
_LEAST_QUALITY = {"femur": 0.35, "tibia": 0.35, "patella": 0.0, "fibula": -1.0}
_MISFIT_MM = 2
_METAL_HU, _METAL_MM3 = 3000, 100
_LONGEST_SHAFT = 0.9  # Of the usual length of a bone of its width.
_SAMPLES = 2000
_LEAST_SEEN = 0.5  # Of a template. For the femur or the tibia, that is 3 to 4 cm.


def side_doubts(knees: Sequence[Knee]) -> list[str]:
    sides = Counter(knee.side for knee in knees)
    doubts = [f"{count} knees look like {side} ones" for side, count in sides.items() if count > 1]
    unclear = (knee.side for knee in knees if knee.margin < _CLEAR_SIDE_MM2)
    return doubts + [f"the {side} knee may be of the other side" for side in unclear]


def scant_bones(knee: Knee, labels: Array) -> dict[str, list[str]]:
    """Notes on the bones of which the scan holds little, given the knee's own labels."""
    notes = {}
    for label, name in enumerate(BONES, 1):
        found, title = knee.bones[name], f"the {knee.side} {name}"
        is_scant = found.seen < _LEAST_SEEN * found.template.areas.sum()
        if is_scant and not (labels == label).any():
            notes[f"The scan holds little or none of {title}, so it has no label."] = [name]
        elif is_scant and name != "fibula":  # Its template is mostly shaft, and it is not tracked.
            risk = "so its tracked poses and its anatomical axes may be poor"
            notes[f"The scan holds only a small part of {title}, {risk}."] = [name]
    return notes


def shape_faults(
    ct: Picture,
    labels: Array,
    bones: BoneMap,
    cores: CoreDistances,
    matches: Sequence[Match],
    ends: Mapping[int, Match],
) -> Iterator[Fault]:
    """At most one for each match, whose label is its number from 1."""
    spacing = np.array(ct.spacing)
    # Between the map's places and mm along the scan's axes.
    cell = spacing * ct.shape / bones.bone.shape
    first = (cell - spacing) / 2
    boxes = ndimage.find_objects(labels, len(matches))
    for label, (found, box) in enumerate(zip(matches, boxes, strict=True), 1):
        box = box or (slice(0, 0),) * 3
        inside, name = labels[box] == label, found.template.name
        own = np.flatnonzero(inside)
        metal = (np.argwhere(inside & (ct.pixels[box] > _METAL_HU)) + corner(box)) * spacing
        points = transform_points(found.pose, found.points)
        depths, _, seen = cores.at(points)
        places, is_judged = first + cell * bones.indices(points), found.seen > _JUDGED_MM2
        if len(metal) * spacing.prod() > _METAL_MM3:
            yield Fault(label, "holds metal", metal)
        elif is_judged and len(own) * spacing.prod() < _LEAST_DEPTH_MM * found.seen:
            yield Fault(label, "was not found", places[seen])
        elif is_judged and found.quality < _LEAST_QUALITY[name]:
            misfits = np.abs(depths[seen])
            worst = misfits >= min(_MISFIT_MM, np.median(misfits))
            yield Fault(label, "has an unusual shape", places[seen][worst])
        elif name in ("femur", "tibia") and label not in ends and len(own):
            sample = np.unravel_index(own[:: len(own) // _SAMPLES + 1], inside.shape)
            places = (np.transpose(sample) + corner(box)) * spacing
            shares = _shares_of_length(found, (places - first) / cell @ bones.steps)
            if (beyond := shares > _LONGEST_SHAFT).any():
                yield Fault(label, "may run on into the next bone", places[beyond])


def _shares_of_length(found: Match, places: Floats) -> Floats:
    heights = transform_points(np.linalg.inv(found.sized), places)[:, 2]
    return np.asarray(np.abs(heights) / np.abs(found.template.whole[:, 2]).max())
