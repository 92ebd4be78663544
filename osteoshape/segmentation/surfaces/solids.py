"""Masks of bones without stray pieces or cavities."""

from itertools import product

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Bools

_HOLLOW = 1.25
_MOST_DIRECTIONS = 11  # Of 14.


def main_pieces(mask: Bools, least_share: float) -> Bools:
    """The connected pieces that have at least this share of the largest one's volume."""
    pieces, count = ndimage.label(mask)
    if count < 2:
        return mask
    sizes = np.bincount(pieces[mask])
    return np.asarray(((sizes >= least_share * sizes.max()) & (sizes > 0))[pieces])


def cavities(mask: Bools) -> Bools:
    """What the mask encloses. A shaft that the array's end cuts encloses its canal."""
    walls = np.pad(np.pad(mask, 1, mode="edge"), 1)
    for axis in range(3):
        for end in (1, -2):
            face = np.moveaxis(walls, axis, 0)[end]
            face |= _enclosed(face)
    return np.asarray(_enclosed(walls)[2:-2, 2:-2, 2:-2] & ~mask)


def filled(mask: Bools, gap: int) -> Bools:
    """The mask with its cavities, also those behind openings up to 2 × `gap` voxels wide."""
    if gap:
        hollow = cavities(ndimage.maximum_filter(mask, 2 * gap + 1))
        mask = mask | ndimage.maximum_filter(hollow, 2 * gap + 1)
    return mask | cavities(mask)


def solid(mask: Bools, gap: int) -> Bools:
    """As `filled`, but a threshold's shell is filled however wide the holes in its cortex are.

    A solid label keeps its hollows, such as the hip's socket.
    """
    whole = filled(mask, gap)
    wider = whole | ndimage.minimum_filter(_surrounded(ndimage.maximum_filter(whole, 3)), 3)
    is_hollow = np.count_nonzero(wider) > _HOLLOW * np.count_nonzero(mask)
    return filled(wider, gap) if is_hollow else whole


def _surrounded(mask: Bools) -> Bools:
    """The places from which the mask is seen along most of the axes and the diagonals."""
    seen = np.zeros(mask.shape, np.uint8)
    for ways in product((1, -1), repeat=3):
        turn = tuple(slice(None, None, way) for way in ways)
        behind = mask[turn].copy()
        for n in range(1, len(behind)):
            behind[n, 1:, 1:] |= behind[n - 1, :-1, :-1]
        seen[turn] += behind
        if len(set(ways)) == 1:
            for axis in range(3):
                seen[turn] += np.logical_or.accumulate(mask[turn], axis)
    return seen >= _MOST_DIRECTIONS


def _enclosed(padded: Bools) -> Bools:
    spaces, _ = ndimage.label(~padded)
    return np.asarray(spaces != spaces.flat[0])
