"""Small regions around each bright or dark spot of the bones, and the bonds between them."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components

from osteoshape.arrays import Array, Bools, Floats, Ints
from osteoshape.segmentation.labels import UNMARKED

_RELIEF_VOXELS = 2
_REACH = 3
_DIM_HU, _BRIGHT_HU, _CORTEX_HU = 60, 600, 800
_FLOOR_HU = 150
_BOND_DIP, _BOND_HU = 0.1, 130
_USUAL_BOND = 0.35


@dataclass(frozen=True, eq=False)
class Basins:
    """
    Attributes:
        sites: The flat index of each voxel that may be bone.
        numbers: Each site's basin.
        pairs: (n, 2), the basins that touch.
        contacts: (n, 4), four sums over the faces where they do. The bond is strong in cancellous
            bone, and weak at a cortex or a dark line. The weight is large where both sides are
            bright. The third is the weight times the depth of any dark line, from 0 to 1, and the
            last counts the faces.
    """

    sites: Ints
    numbers: Ints
    pairs: Ints
    contacts: Floats

    @classmethod
    def of(cls, units: Floats, mask: Bools) -> "Basins":
        sites = _Sites(mask)
        count, numbers = _drained(sites, units - ndimage.gaussian_filter(units, _RELIEF_VOXELS))
        keys, lines = [], []
        for axis in range(3):
            beside = sites.rows.take(sites.moved(axis, 1))
            border = np.flatnonzero((beside >= 0) & (numbers[beside] != numbers))
            ends = np.sort([numbers[border], numbers[beside[border]]], axis=0).astype(np.int64)
            keys.append(ends[0] * count + ends[1])
            lines.append(
                [units.take(sites.moved(axis, n, border)) for n in range(-_REACH, _REACH + 2)]
            )
        pairs, which = np.unique(np.concatenate(keys), return_inverse=True)
        sums = [np.bincount(which, each) for each in _faces(np.concatenate(lines, axis=1).clip(0))]
        return cls(
            sites.flat, numbers, np.column_stack(np.divmod(pairs, count)), np.transpose(sums)
        )

    def majority(self, marks: Array) -> Ints:
        """Each basin's commonest mark."""
        votes = np.array([self.numbers, marks.take(self.sites)])
        votes, counts = np.unique(votes[:, votes[1] != UNMARKED], axis=1, return_counts=True)
        labels = np.full(self.numbers.max() + 1, UNMARKED)
        for basin, mark in votes.T[np.argsort(counts, kind="stable")].tolist():
            labels[basin] = mark
        return labels


class _Sites:
    def __init__(self, mask: Bools) -> None:
        self.flat = np.flatnonzero(mask)
        self.rows = np.full(mask.shape, -1, np.int32)
        self.rows.flat[self.flat] = np.arange(len(self.flat))
        self._places = np.unravel_index(self.flat, mask.shape)

    def moved(self, axis: int, steps: int, rows: Ints | slice = np.s_[:]) -> Ints:
        """The flat indices some steps along an axis, or at the array's end."""
        places, stride = self._places[axis][rows], self.rows.strides[axis] // self.rows.itemsize
        made = np.clip(places + steps, 0, self.rows.shape[axis] - 1) - places
        return np.asarray(self.flat[rows] + stride * made)


def _drained(sites: _Sites, relief: Floats) -> tuple[int, Ints]:
    """Bright voxels climb to a peak and dark ones sink to a pit, so no basin crosses a cortex."""
    own, signs = np.arange(len(sites.flat)), np.sign(relief.take(sites.flat))
    onward, best = own.copy(), signs * relief.take(sites.flat)
    for axis, way in np.ndindex(3, 2):
        beside = sites.moved(axis, 2 * way - 1)
        rows, heights = sites.rows.take(beside), signs * relief.take(beside)
        better = (heights > best) & (rows >= 0)
        onward[better], best[better] = rows[better], heights[better]
    links = sparse.coo_array((np.ones(len(own), bool), (own, onward)), (len(own),) * 2)
    count, numbers = connected_components(links, directed=False)
    return count, numbers


def _faces(lines: Floats) -> list[Floats]:
    """The four terms of `contacts`, from the grey values on a line through each face."""
    rim = np.minimum(lines[: _REACH + 1].max(axis=0), lines[_REACH + 1 :].max(axis=0))
    dip = (rim - lines[_REACH : _REACH + 2].min(axis=0)) / (rim + _FLOOR_HU)
    crest = lines[_REACH - 1 : _REACH + 3].max(axis=0).clip(max=_CORTEX_HU)
    bond, weight = np.exp(-dip / _BOND_DIP - crest / _BOND_HU), rim.clip(_DIM_HU, _BRIGHT_HU) ** 2
    return [
        bond * _USUAL_BOND / (np.median(bond) if len(bond) else 1),
        weight,
        weight * dip,
        np.ones_like(dip),
    ]
