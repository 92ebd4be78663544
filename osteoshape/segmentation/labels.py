"""Conventions for labels, class names and scribbles, shared by files and scenes."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError
from osteoshape.geometry.boxes import slabs
from osteoshape.segmentation.knee.prior import KneePrior
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.prior import Prior

UNMARKED = -1
BACKGROUND = 0
BACKGROUND_NAME = "background"
COLOURS = np.array(
    [(230, 159, 0), (86, 180, 233), (0, 158, 115), (204, 121, 167), (240, 228, 66), (213, 94, 0)]
)
_MOST_EXAMPLE_PIXELS = 2**30
_SAMPLE_SIDES = {2: 128, 3: 32}


def is_background(name: str) -> bool:
    return name.strip().casefold() == BACKGROUND_NAME


def class_names(prior: Prior | KneePrior) -> dict[int, str]:
    """The name of each label value but the background's."""
    if isinstance(prior, KneePrior):
        return prior.classes
    named = zip_longest(prior.values.tolist(), prior.names)
    return {value: name or str(value) for value, name in named if value != BACKGROUND}


def class_titles(prior: Prior | KneePrior) -> dict[int, str]:
    """What messages call each label value, the background's too."""
    names = {BACKGROUND: BACKGROUND_NAME} | class_names(prior)
    values = names if isinstance(prior, KneePrior) else prior.values.tolist()
    return {value: class_title(value, names[value]) for value in values}


def class_title(value: int, name: str) -> str:
    return f"label {value}" if name == str(value) else name


def require_learnable(pixels: int) -> None:
    """Learning holds all its examples in memory."""
    if pixels > _MOST_EXAMPLE_PIXELS:
        raise InputError(
            f"the examples have more than {_MOST_EXAMPLE_PIXELS:,} pixels in all; "
            "crop them, or use fewer"
        )


def with_names(prior: Prior, values: Mapping[str, int]) -> Prior:
    """`prior` with the names that `values` maps to label values. Other classes keep a number."""
    if not values:
        return prior
    names = {BACKGROUND: BACKGROUND_NAME} | {value: name for name, value in values.items()}
    return replace(
        prior, names=tuple(names.get(value, str(value)) for value in prior.values.tolist())
    )


def picture_of(channels: Array, steps: Floats) -> Picture:
    """One slice is a 2-D picture. Alpha is dropped, and three equal channels are grey.

    Args:
        channels: The pixels, with a last axis for the channels even if there is only one.
        steps: Row a is the step in LPS from one pixel to the next along array axis a.
    """
    kept = [axis for axis, length in enumerate(channels.shape[:-1]) if length > 1]
    pixels = channels.reshape(*(channels.shape[axis] for axis in kept), -1)[..., :3]
    is_colour = pixels.shape[-1] == 3 and not (pixels == pixels[..., :1]).all()
    spacing = np.linalg.norm(steps[kept], axis=1)
    directions = steps / spacing[:, None] if len(kept) == 3 else None
    return Picture(pixels if is_colour else pixels[..., 0], spacing.tolist(), is_colour, directions)


def sample_caption(prior: Prior) -> str:
    if prior.edge_weight:
        return "Shapes that the prior favours, grown from noise; not an exact sample."
    return "A sample from the prior alone, drawn from a random start."


def sample_shape(prior: Prior, size: str | None = None) -> tuple[int, ...]:
    """The array shape for a size such as "128x96", or one that is quick to sample."""
    dimensions = prior.field.dimensions
    if size is None:
        return (_SAMPLE_SIDES[dimensions],) * dimensions
    if not re.fullmatch("[x×]".join([r"\d{1,9}"] * dimensions), size.lower()):
        raise InputError(f"this prior needs a size such as {'x'.join(['64'] * dimensions)}")
    return tuple(map(int, re.findall(r"\d+", size)))[::-1]


def distinct(labels: Array) -> Array:
    """`np.unique`, but quick on long runs of one value."""
    pieces = (labels[rows].ravel() for rows in slabs(labels.shape))
    return np.unique(np.concatenate([np.append(p[1:][p[1:] != p[:-1]], p[0]) for p in pieces]))
