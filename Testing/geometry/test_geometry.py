import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from osteoshape.errors import InputError
from osteoshape.geometry.label_surface import label_surface
from osteoshape.geometry.mesh import Mesh, once_per_mesh
from osteoshape.geometry.rigid import as_pose, make_pose, pose_error, transform_points
from osteoshape.geometry.simplify import area_vectors, simplify, tidy
from osteoshape.geometry.volume import Volume
from Testing.support.shapes import ball, camera_at, joined


def test_pose_error_is_taken_at_the_centre():
    quarter_turn = make_pose(Rotation.from_euler("z", 90, degrees=True).as_matrix(), [0, 0, 0])
    error = pose_error(np.eye(4), quarter_turn, np.array([10.0, 0, 0]))
    assert error == pytest.approx((10 * np.sqrt(2), 90))


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (np.diag([1, 1, -1, 1]), "mirrors"),
        (np.diag([10, 10, 10, 1]), "scales"),
        (make_pose(np.eye(3), [1, 2, 3]).T, "transposed"),
        ([[1, 0], [0]], "rows of 4"),
    ],
)
def test_a_matrix_that_is_no_pose_is_refused_with_its_cause(matrix, cause):
    with pytest.raises(InputError, match=cause):
        as_pose(matrix)


def test_a_pose_that_was_made_rigid_once_keeps_its_last_bits():
    for rotation in Rotation.random(20, 0).as_matrix():
        pose = as_pose(make_pose(rotation.round(3), [1, 2, 3]))
        assert np.array_equal(as_pose(pose), pose)


def test_back_projection_lands_on_its_pixel_at_its_depth():
    camera = camera_at(30)
    point = camera.back_project(np.array([12.0, 200.0]), 900)
    np.testing.assert_allclose(camera.K @ (camera.R @ point + camera.t), [12 * 900, 200 * 900, 900])


@pytest.mark.parametrize("handedness", [1, -1])
def test_the_surface_of_an_oblique_voxel_ball_is_that_ball_facing_outwards(handedness):
    axes = Rotation.from_rotvec([0.3, 0.5, -0.2]).as_matrix() * [0.6 * handedness, 0.7, 1.2]
    affine = make_pose(axes, -axes @ [30.2, 27.4, 16.7])
    places = transform_points(affine, np.indices((60, 55, 34)).T)
    mesh = label_surface(Volume(np.linalg.norm(places, axis=-1) < 15, affine))
    errors = np.linalg.norm(mesh.vertices, axis=1) - 15
    assert abs(errors.mean()) < 0.03
    assert errors.std() < 0.1
    assert (np.sum(area_vectors(mesh) * mesh.vertices[mesh.faces[:, 0]], axis=1) >= 0).all()


def test_a_very_fine_mesh_is_reduced_without_leaving_its_surface():
    mesh = simplify(tidy(ball(30, resolution=300)), 8000)
    assert 7000 < len(mesh.faces) <= 8000
    np.testing.assert_allclose(np.linalg.norm(mesh.vertices, axis=1), 30, atol=0.08)


@pytest.mark.parametrize("order", [1, -1])
def test_tidying_keeps_a_cavity_hollow(order):
    inner = ball(10)
    hollow = joined(ball(20), Mesh(inner.vertices, inner.faces[:, ::-1]))
    mesh = tidy(Mesh(hollow.vertices, hollow.faces[:, ::order]))
    volume = np.sum(area_vectors(mesh) * mesh.vertices[mesh.faces[:, 0]]) / 3
    assert volume == pytest.approx(4 / 3 * np.pi * (20**3 - 10**3), rel=0.01)


def test_what_is_kept_of_a_mesh_is_made_again_once_it_is_edited_in_place():
    mesh, copy = Mesh(np.eye(3), [[0, 1, 2]]), once_per_mesh(lambda mesh: mesh.vertices.copy())
    assert copy(mesh) is copy(mesh)
    mesh.vertices[:] *= 10
    assert np.array_equal(copy(mesh), 10 * np.eye(3))


def test_only_a_closed_surface_that_faces_outwards_hides_its_back_faces():
    mesh = ball(20, (300, -200, 900))
    corners = mesh.vertices[mesh.faces].reshape(-1, 3)
    assert mesh.hides_its_back_faces and mesh.mirrored().hides_its_back_faces
    assert Mesh(corners, np.arange(len(corners)).reshape(-1, 3)).hides_its_back_faces
    tube = mesh.faces[abs(mesh.vertices[mesh.faces][..., 2].mean(axis=1) - 900) < 15]
    one_flipped = np.vstack([mesh.faces[:1, ::-1], mesh.faces[1:]])
    for faces in mesh.faces[:, ::-1], mesh.faces[1:], tube, one_flipped:
        assert not Mesh(mesh.vertices, faces).hides_its_back_faces
