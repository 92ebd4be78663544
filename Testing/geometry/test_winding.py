import numpy as np
import pytest

from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.geometry.volume import Volume
from osteoshape.geometry.winding import voxels_inside
from Testing.support.shapes import ball

GRID = Volume(np.zeros((30, 41, 52)), make_pose(np.diag([0.5, -0.7, 0.9]), [-13, 14, -12]))
PLACES = transform_points(GRID.affine, np.moveaxis(np.indices(GRID.voxels.shape)[::-1], 0, -1))
RADII = np.linalg.norm(PLACES, axis=-1)


@pytest.mark.parametrize("radius", [10, 14])  # The larger reaches beyond the grid.
def test_the_inside_of_a_ball_is_found_whichever_way_its_triangles_face(radius):
    mesh = ball(radius)
    flipped = np.random.default_rng(0).random(len(mesh.faces)) < 0.5
    mesh = Mesh(mesh.vertices, np.where(flipped[:, None], mesh.faces[:, ::-1], mesh.faces))
    clear = abs(RADII - radius) > 0.3
    np.testing.assert_array_equal(voxels_inside(mesh, GRID)[clear], (radius > RADII)[clear])


@pytest.mark.parametrize("axis", range(3))
def test_a_hole_in_a_surface_does_not_leak(axis):
    mesh = ball(10)
    kept = mesh.vertices[mesh.faces, axis].min(axis=1) > -8
    inside = voxels_inside(Mesh(mesh.vertices, mesh.faces[kept]), GRID)
    assert inside[(RADII < 9.7) & (PLACES[..., axis] > -6)].all()
    assert not inside[RADII > 10.3].any()
