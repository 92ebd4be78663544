import numpy as np
import pytest
from scipy.spatial import ConvexHull

from osteoshape.geometry.mesh import Mesh
from osteoshape.simulation.voxelise import Grid, occupancy

GRID = Grid(np.array([-10.2, -9.9, -10.4]), np.array([0.4, 0.5, 0.6]), np.array([53, 41, 36]))


def convex(points):
    hull = ConvexHull(points)
    inward = np.linalg.det(points[hull.simplices] - points.mean(axis=0)) < 0
    return Mesh(points, np.where(inward[:, None], hull.simplices[:, ::-1], hull.simplices))


@pytest.mark.parametrize("seed", range(3))
def test_a_tetrahedron_keeps_its_volume_and_centroid(seed):
    corners = 8.0 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    corners += np.random.default_rng(seed).uniform(-1.5, 1.5, (4, 3))
    shares = occupancy(convex(corners), GRID).astype(float)
    volume = abs(np.linalg.det(corners[1:] - corners[0])) / 6
    assert shares.sum() * GRID.spacing.prod() == pytest.approx(volume, rel=1e-3)
    index = [(shares * i).sum() / shares.sum() for i in np.indices(shares.shape)[::-1]]
    assert (GRID.volume(shares).affine @ [*index, 1])[:3] == pytest.approx(
        corners.mean(axis=0), abs=0.002
    )


def test_a_solid_that_overhangs_the_grid_fills_it():
    cube = convex(60.0 * np.indices((2, 2, 2)).reshape(3, -1).T - 30)
    assert occupancy(cube, GRID) == pytest.approx(1, abs=1e-5)
