"""Ensembles whose true components are known: smooth bumps on a ring or a sphere."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import ConvexHull

from osteoshape.shapes.ensemble import Ensemble


def ring(count):
    angles = 2 * np.pi * np.arange(count) / count
    return np.column_stack([np.cos(angles), np.sin(angles)])


def sphere(count):
    heights = 1 - (2 * np.arange(count) + 1) / count
    angles = np.pi * (3 - np.sqrt(5)) * np.arange(count)
    radii = np.sqrt(1 - heights**2)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])


def planted(points, specimens=55, dimensions=2, modes=6, width=0.2, noise=0.05, seed=0):
    """An ensemble and its unit modes. `width` is in radians, and `noise` a share of variance."""
    random = np.random.default_rng(seed)
    place = ring if dimensions == 2 else sphere
    base = place(points)
    angles = np.arccos(np.clip(place(modes) @ base.T, -1, 1))
    widths = width * random.uniform(0.7, 1.3, (modes, 1))
    bumps = np.exp(-0.5 * (angles / widths) ** 2)[..., None] * base
    bumps /= np.linalg.norm(bumps, axis=(1, 2), keepdims=True)
    scores = random.normal(size=(specimens, modes)) * np.linspace(1, 0.6, modes)
    moves = np.tensordot(scores, bumps, 1)
    moves += random.normal(size=moves.shape) * moves.std() * np.sqrt(noise)
    faces = ConvexHull(base).simplices if dimensions == 3 else None
    names = [f"s{index}" for index in range(specimens)]
    return Ensemble(names, 20 * base + 0.3 * moves / moves.std(), faces=faces), bumps


def mean_cosine(modes, components):
    """The mean |cosine| between each mode and a component of its own."""
    cosines = abs(np.tensordot(modes, components, ([1, 2], [1, 2])))
    return cosines[linear_sum_assignment(-cosines)].mean()
