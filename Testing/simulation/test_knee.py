import itertools

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from osteoshape.errors import InputError
from osteoshape.geometry.drr import drr
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.geometry.volume import Volume
from osteoshape.simulation.anatomy import knee_bones
from osteoshape.simulation.knee import simulate_knee
from osteoshape.simulation.phantom import KneePhantom


def changed(surfaces, matrix):
    return {n: Mesh(transform_points(matrix, m.vertices), m.faces) for n, m in surfaces.items()}


def solid_centroid(mesh):
    corners = mesh.vertices[mesh.faces]
    return np.average(corners.sum(axis=1) / 4, axis=0, weights=np.linalg.det(corners))


def joint_angles(poses):
    relative = np.linalg.inv(poses["femur"]) @ poses["tibia"]
    return Rotation.from_matrix(relative[..., :3, :3]).as_euler("XYZ", degrees=True)


def test_the_seed_alone_decides_the_output(surfaces):
    one, three, other = (
        simulate_knee(surfaces, frames=2, size=96, seed=seed, threads=threads)
        for seed, threads in ((5, 1), (5, 3), (6, 3))
    )
    assert np.array_equal(one.frames, three.frames)
    assert np.array_equal(one.ct.voxels, three.ct.voxels)
    assert not np.array_equal(one.frames, other.frames)


def test_the_cameras_are_the_given_angle_apart(surfaces):
    first, second = simulate_knee(surfaces, frames=1, size=64, view_angle=40).cameras
    assert np.degrees(np.arccos(first.R[2] @ second.R[2])) == pytest.approx(40, abs=0.2)


def test_the_labels_lie_where_the_true_surface_does(knee):
    index = ndimage.center_of_mass(knee.labels.voxels == 3)[::-1]
    centre = transform_points(knee.labels.affine, np.array(index))
    assert centre == pytest.approx(solid_centroid(knee.surfaces["patella"]), abs=0.05)


def test_a_bone_casts_its_shadow_where_its_true_surface_projects(surfaces, knee):
    phantom = KneePhantom(surfaces, "left", np.random.default_rng(0))
    camera, pose = knee.cameras[0], knee.poses["patella"][-1]
    patella = phantom.bone("patella", 0.5)
    solid = [(Volume(patella.voxels != 0, patella.affine), pose)]
    centre = camera.project(transform_points(pose, solid_centroid(knee.surfaces["patella"])))
    assert ndimage.center_of_mass(drr(camera, solid))[::-1] == pytest.approx(centre, abs=0.05)


@pytest.mark.parametrize("name", ["femur", "tibia", "patella"])
def test_the_frames_darken_across_the_outline_of_the_exact_pose(knee, name):
    mesh = knee.surfaces[name]
    faces = mesh.faces[(np.abs(mesh.vertices[mesh.faces, 2]) < 70).all(axis=1)]
    for camera, frames in zip(knee.cameras, knee.frames, strict=True):
        for pose, frame in zip(knee.poses[name], frames, strict=True):
            pixels = camera.project(transform_points(pose, mesh.vertices))
            triangles = pixels[faces]
            facing = np.linalg.det(triangles[:, 1:] - triangles[:, :1]) > 0
            outline = pixels[np.intersect1d(faces[facing], faces[~facing])]
            slopes = ndimage.gaussian_gradient_magnitude(frame.astype(float), 0.7)
            strength = {
                shift: ndimage.map_coordinates(slopes, (outline + shift).T[::-1], order=1).mean()
                for shift in itertools.product((-3, 0, 3), repeat=2)
            }
            assert max(strength, key=strength.get) == (0, 0)


def test_the_ct_has_the_hounsfield_units_of_air_flesh_and_bone(knee):
    ct, bone = knee.ct.voxels, knee.labels.voxels > 0
    assert np.unique(knee.labels.voxels).tolist() == [0, 1, 2, 3, 4]
    assert ct[:, 0, 0].mean() == pytest.approx(-1000, abs=5)
    assert 100 < np.median(ct[bone]) < 500
    assert 1300 < ct[bone].max() < 1700
    beside = ndimage.binary_dilation(bone, iterations=3) & ~bone
    assert ct[beside].min() > -200, "a bone sticks out of the flesh"


def test_the_ct_cuts_the_shafts_and_the_frames_do_not(knee):
    assert 1 in knee.labels.voxels[-1] and 2 in knee.labels.voxels[0]
    for name in ("femur", "tibia"):
        vertices = knee.surfaces[name].vertices
        camera, frame = knee.cameras[0], knee.frames[0][0].astype(float)
        section = vertices[np.abs(np.abs(vertices[:, 2]) - 115) < 3]
        pixels = camera.project(transform_points(knee.poses[name][0], section))
        u, v = np.rint(pixels[pixels[:, 0].argmin()]).astype(int)
        assert frame[v, u + 2 : u + 5].mean() < 0.85 * frame[v, u - 5 : u - 2].mean()


@pytest.mark.parametrize("pair", [("femur", "tibia"), ("femur", "patella"), ("tibia", "patella")])
def test_the_bones_stay_apart_and_touch_the_femur(knee, pair):
    for poses in zip(*(knee.poses[name] for name in pair), strict=True):
        first, second = (
            transform_points(pose, knee.surfaces[name].vertices)
            for name, pose in zip(pair, poses, strict=True)
        )
        gap = KDTree(first).query(second, distance_upper_bound=5)[0].min()
        assert gap > 2.5
        assert (gap < 4.5) == ("femur" in pair)


def test_a_left_knee_flexes_sixty_degrees_and_turns_its_toes_to_the_right(knee):
    angles = joint_angles(knee.poses)
    assert angles[0] == pytest.approx(0, abs=1e-9)
    assert angles[-1, 0] == pytest.approx(60)
    assert -20 < angles[-1, 2] < -5
    ankle = knee.surfaces["tibia"].vertices[knee.surfaces["tibia"].vertices[:, 2].argmin()]
    bent = np.linalg.inv(knee.poses["femur"][-1]) @ knee.poses["tibia"][-1]
    assert knee.surfaces["patella"].centre[1] < 0 < 250 < transform_points(bent, ankle)[1]


def test_a_mirrored_knee_moves_in_mirror_image(surfaces):
    mirror = np.diag([-1.0, 1, 1, 1])
    left = KneePhantom(surfaces, "left", np.random.default_rng(0))
    right = KneePhantom(changed(surfaces, mirror), "right", np.random.default_rng(0))
    for name, pose in left.poses(45).items():
        assert right.poses(45)[name] == pytest.approx(mirror @ pose @ mirror, abs=1e-6)


def test_the_scanners_coordinates_and_unwelded_triangles_do_not_matter(surfaces):
    pose = make_pose(Rotation.from_rotvec([2.0, -1.0, 0.4]).as_matrix(), (300, -40, 900))
    loose = {
        name: Mesh(m.vertices[m.faces.ravel()], np.arange(m.faces.size).reshape(-1, 3))
        for name, m in changed(surfaces, pose).items()
    }
    expected = knee_bones(surfaces)
    for name, mesh in knee_bones(loose).items():
        assert solid_centroid(mesh) == pytest.approx(solid_centroid(expected[name]), abs=1e-4)


def test_the_flexion_axis_joins_the_centres_of_spherical_condyles(surfaces):
    femur = surfaces["femur"]
    bones = knee_bones(surfaces)
    ball = surfaces["patella"].vertices - surfaces["patella"].centre
    ball *= 34 / np.linalg.norm(ball, axis=1, keepdims=True)
    centres = np.array([[-40.0, 9, -12], [40, 15, -8]])
    faces = [surfaces["patella"].faces + len(femur.vertices) + n * len(ball) for n in (0, 1)]
    shaft = bones["femur"].vertices + np.array([0, 0, 60])
    bones["femur"] = Mesh(
        np.vstack([shaft, ball + centres[0], ball + centres[1]]),
        np.vstack([bones["femur"].faces, *faces]),
    )
    vertices = knee_bones(bones)["femur"].vertices
    for x in (-1, 1):
        radii = np.linalg.norm(
            vertices - (x * np.linalg.norm(centres[1] - centres[0]) / 2, 0, 0), axis=1
        )
        assert (np.abs(radii - 34) < 0.5).sum() >= len(ball)


def test_the_fibula_is_optional(surfaces):
    three = {name: mesh for name, mesh in surfaces.items() if name != "fibula"}
    assert simulate_knee(three, frames=1, size=64).labels.voxels.max() == 3


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda s: {"femur": s["femur"]}, "needs surfaces named"),
        (lambda s: s | {"tibia": Mesh(s["tibia"].vertices, s["tibia"].faces[1:])}, "tibia is open"),
        (lambda s: changed(s, np.diag([1e-3, 1e-3, 1e-3, 1])), "millimetres"),
    ],
)
def test_surfaces_that_make_no_knee_are_refused(surfaces, spoil, message):
    with pytest.raises(InputError, match=message):
        simulate_knee(spoil(surfaces))


@pytest.mark.parametrize("option", [{"frames": 0}, {"size": 10**5}, {"flexion": 90}, {"side": "L"}])
def test_options_out_of_range_are_refused_by_name(surfaces, option):
    with pytest.raises(InputError, match=next(iter(option))):
        simulate_knee(surfaces, **option)
