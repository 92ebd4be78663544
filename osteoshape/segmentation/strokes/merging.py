"""Joining basins into bones."""

import heapq

import numpy as np

from osteoshape.arrays import Floats, Ints
from osteoshape.compiled import kernel
from osteoshape.segmentation.labels import UNMARKED
from osteoshape.segmentation.strokes.basins import Basins

_PASSES = np.array([0.7, 1, 1.4, 2, 3, 5, 10, 30, np.inf])
_CRUMB = 300
_LEAST_BONE = 1500  # Voxels.
_LOOSEST = 3
_JOINT = 0.16
_LARGEST_OFFSHOOT, _BROADEST_NECK, _DEEPEST_NECK = 10_000, 2, 0.2
_NONE = -1


def merged(basins: Basins, marks: Ints, joint: float = _JOINT) -> tuple[Ints, Ints]:
    """Each basin's group and label, given the labels of the marked ones.

    The smallest group always joins the neighbour to which it has the strongest bond. So all grow
    at one pace. Weak bonds wait for a later pass, so that a bone is whole before it is weighed
    against the next. Groups stay apart if their marks differ, or if they meet as bones do at a
    joint.
    """
    labels = np.where(marks == UNMARKED, _NONE, marks).astype(np.int64)
    sizes, pairs = np.bincount(basins.numbers), np.ascontiguousarray(basins.pairs, np.int64)
    groups = _groups(pairs.ravel(), np.repeat(basins.contacts, 2, axis=0), sizes, labels, joint)
    return groups, np.where(labels == _NONE, UNMARKED, labels)[groups]


@kernel
def _groups(ends: Ints, contacts: Floats, sizes: Ints, labels: Ints, joint: float) -> Ints:
    """Each group has a linked list of its contacts. Contact n leads from `ends[n]` to the other."""
    parents, firsts, lasts = np.arange(len(sizes)), np.full_like(sizes, _NONE), np.zeros_like(sizes)
    following, met = np.full_like(ends, _NONE), np.full_like(sizes, _NONE)
    for n, group in enumerate(ends):
        if firsts[group] == _NONE:
            lasts[group] = n
        following[n], firsts[group] = firsts[group], n
    for loosest in _PASSES:
        queue = [(size, group) for group, size in enumerate(sizes) if parents[group] == group]
        heapq.heapify(queue)
        while queue:
            size, group = heapq.heappop(queue)
            if size != sizes[group] or parents[group] != group:
                continue
            # Contacts that have come to lead to one neighbour are summed, and inner ones dropped.
            n, firsts[group] = firsts[group], _NONE
            while n != _NONE:
                other, after = _root(parents, ends[n ^ 1]), following[n]
                if met[other] != _NONE:
                    for term in range(contacts.shape[1]):
                        contacts[met[other], term] += contacts[n, term]
                elif other != group:
                    if firsts[group] == _NONE:
                        lasts[group] = n
                    met[other], following[n], firsts[group] = n, firsts[group], n
                n = after
            n, mate, strongest = firsts[group], _NONE, 0.0
            while n != _NONE:
                other, bond = _root(parents, ends[n ^ 1]), contacts[n, 0]
                if labels[group] == _NONE or labels[other] == _NONE:
                    may_join = _parting(contacts[n], min(size, sizes[other])) < joint
                    if labels[group] != labels[other]:
                        unmarked = size if labels[group] == _NONE else sizes[other]
                        may_join |= _is_offshoot(contacts[n], unmarked)
                else:
                    may_join = labels[group] == labels[other]
                if may_join and bond >= strongest:
                    mate, strongest = other, bond
                met[other], n = _NONE, following[n]
            if mate != _NONE and (size < _CRUMB or size ** (2 / 3) < loosest * strongest):
                parents[group], labels[mate] = mate, max(labels[mate], labels[group])
                following[lasts[group]], firsts[mate] = firsts[mate], firsts[group]
                sizes[mate] += size
                heapq.heappush(queue, (sizes[mate], mate))
    for basin in range(len(parents)):
        parents[basin] = _root(parents, basin)
    return parents


@kernel
def _root(parents: Ints, basin: int) -> int:
    while parents[basin] != basin:
        parents[basin] = parents[parents[basin]]
        basin = parents[basin]
    return basin


@kernel
def _parting(contact: Floats, size: int) -> float:
    """Large if a contact is weak for the bodies' size and has a dark line, as no shaft's has."""
    if size < _LEAST_BONE:
        return 0.0
    bond, weight, dip = contact[0], contact[1], contact[2]
    return float(min(size ** (2 / 3) / bond, _LOOSEST) * dip / weight)


@kernel
def _is_offshoot(contact: Floats, size: int) -> bool:
    """Whether a group is a part of a marked bone, as a vertebra's arch is.

    Its dense neck is as weak a bond as a joint, but a small bone has a broader or a darker joint.
    """
    is_neck = (
        contact[3] < _BROADEST_NECK * size ** (2 / 3) and contact[2] < _DEEPEST_NECK * contact[1]
    )
    return bool(size < _LARGEST_OFFSHOOT and is_neck)
