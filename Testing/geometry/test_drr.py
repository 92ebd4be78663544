import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.drr import drr
from osteoshape.geometry.rigid import make_pose
from osteoshape.geometry.volume import Volume
from osteoshape.simulation.fluoroscope import resized_camera, resized_image

# Unequal focal lengths, skew, a principal point far from the middle, and an oblong frame.
K = np.array([[900.0, 4.0, 71.3], [0, 840.0, 38.9], [0, 0, 1]])
CAMERA = Camera(K, Rotation.from_rotvec([0.3, -0.5, 0.2]).as_matrix(), [-6, 4, 600], 120, 96)
CENTRE = np.array([1.5, -2.0, 0.7])


def rays(camera):
    u, v = np.meshgrid(np.arange(camera.width), np.arange(camera.height))
    directions = np.stack([u, v, np.ones_like(u)], axis=-1) @ np.linalg.inv(camera.K).T @ camera.R
    return directions / np.linalg.norm(directions, axis=-1, keepdims=True)


def miss_distances(camera, point):
    return np.linalg.norm(np.cross(rays(camera), point - camera.source), axis=-1)


def posed_ball(profile, seed, spacing=(0.4, 0.5, 0.7)):
    """A function of the distance from CENTRE, on an oblique grid that a random pose puts there."""
    rng = np.random.default_rng(seed)
    size = np.ceil(44 / np.abs(spacing)).astype(int)
    axes = Rotation.random(rng=rng).as_matrix() * spacing
    affine = make_pose(axes, rng.uniform(-200, 200, 3))
    middle = (size - 1) / 2 + rng.uniform(-0.5, 0.5, 3)
    indices = np.moveaxis(np.indices(size[::-1])[::-1], 0, -1)
    distances = np.linalg.norm((indices - middle) * spacing, axis=-1)
    turn = Rotation.random(rng=rng).as_matrix()
    pose = make_pose(turn, CENTRE - turn @ (affine @ [*middle, 1])[:3])
    return Volume(profile(distances), affine), pose


def gaussian(distance):
    return np.exp(-(distance**2) / (2 * 4.0**2))


@pytest.mark.parametrize("seed", range(4))
def test_a_sphere_projects_to_its_chord_lengths(seed):
    image = drr(CAMERA, [posed_ball(lambda r: np.clip((18 - r) / 0.7 + 0.5, 0, 1), seed)])
    miss = miss_distances(CAMERA, CENTRE)
    assert np.hypot(image / 2, miss)[miss < 16] == pytest.approx(18, abs=0.1)
    assert not image[miss > 19.5].any()


@pytest.mark.parametrize("spacing", [(0.4, 0.5, 0.7), (0.9, -0.4, 0.4)])
@pytest.mark.parametrize("seed", range(4))
def test_a_gaussian_lands_within_a_five_hundredth_of_a_pixel(seed, spacing):
    image = drr(CAMERA, [posed_ball(gaussian, seed, spacing)])
    exact = 4.0 * np.sqrt(2 * np.pi) * gaussian(miss_distances(CAMERA, CENTRE))
    assert image == pytest.approx(exact, abs=0.01 * exact.max())
    assert centroid(image) == pytest.approx(centroid(exact), abs=0.002)


def centroid(image):
    return np.array([(image * index).sum() / image.sum() for index in np.indices(image.shape)])


@pytest.mark.parametrize("axis", range(3))
def test_a_box_is_as_thick_as_its_voxels_from_face_to_face(axis):
    spacing, size = np.array([2.0, 3.0, 5.0]), np.array([50, 34, 21])
    box = Volume(np.full(size[::-1], 3, np.int16), make_pose(np.diag(spacing), -spacing * size / 2))
    rotation = np.roll(np.eye(3), 2 - axis, axis=0)
    camera = Camera([[400, 0, 10], [0, 400, 12], [0, 0, 1]], rotation, [0, 0, 500], 21, 25)
    chords = (spacing * size)[axis] / rays(camera)[..., axis]
    assert drr(camera, [(box, np.eye(4))]) == pytest.approx(3 * chords, rel=1e-5)


def test_a_volume_cut_in_two_projects_as_it_did_whole():
    whole, pose = posed_ball(gaussian, 0)
    lower = Volume(whole.voxels[:30], whole.affine)
    upper = Volume(whole.voxels[30:], whole.affine @ make_pose(np.eye(3), (0, 0, 30)))
    expected = drr(CAMERA, [(whole, pose)])
    assert drr(CAMERA, [(lower, pose), (upper, pose)]) == pytest.approx(expected, abs=1e-4)


def test_a_volume_beside_the_frame_leaves_it_empty():
    volume, pose = posed_ball(gaussian, 0)
    assert not drr(CAMERA, [(volume, make_pose(np.eye(3), 300 * CAMERA.R[0]) @ pose)]).any()


def test_a_volume_around_the_source_is_refused():
    volume, pose = posed_ball(gaussian, 0)
    with pytest.raises(InputError, match="in front of the X-ray source"):
        drr(CAMERA, [(volume, make_pose(np.eye(3), CAMERA.source) @ pose)])


def test_a_coarse_projection_enlarges_onto_the_same_pixels():
    camera = Camera(K, CAMERA.R, CAMERA.t, 120, 120)
    coarse = drr(resized_camera(camera, 50), [posed_ball(gaussian, 0)])
    exact = gaussian(miss_distances(camera, CENTRE))
    assert centroid(resized_image(coarse, 120)) == pytest.approx(centroid(exact), abs=0.01)


def test_leaping_over_empty_space_misses_no_speck():
    specks = np.random.default_rng(0).random((41, 50, 37)) < 0.0005
    affine = make_pose(Rotation.from_rotvec([0.5, 0.9, -0.3]).as_matrix(), [-20, -25, -10])
    # A faint haze leaves nothing to leap over.
    sparse, hazy = (drr(CAMERA, [(Volume(specks + h, affine), np.eye(4))]) for h in (0, 1e-9))
    assert (hazy > 0.1).sum() > 50
    np.testing.assert_allclose(sparse, hazy, atol=1e-5)
