"""Whole CTs of knees, from the simulator of trials. The knee prior learnt from another."""

import numpy as np
from scipy import ndimage

from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.geometry.volume import Volume
from osteoshape.simulation.anatomy import knee_bones, moved, solid
from osteoshape.simulation.bone_tissue import Makeup, trabecular_texture
from osteoshape.simulation.flesh import Cone, Flesh, knee_cones, limb_axis
from osteoshape.simulation.motion import StraightKnee, turned
from osteoshape.simulation.phantom import Phantom, Scanner

BOX = (-90, -90, -110), (90, 90, 90)
_SHAFTS = ("femur", 300), ("tibia", -280)
FATTY = Makeup(cancellous_hu=110, texture_hu=80)


def scan(
    surfaces,
    side="left",
    spacing=(0.7, 0.7, 0.8),
    box=BOX,
    flexion=None,
    turn=(0, 0, 0),
    makeup=FATTY,
    blur=0.8,
    sharpening=0,
    noise=15,
    cast=False,
    seed=0,
    neighbours=(),
    closer=0,
):
    """A CT and its labels. With no `flexion`, the bones lie as they were given.

    Each of the `neighbours` is a bone's name and a surface that moves with it. They have no label.
    The shank moves `closer` mm up its own length.
    """
    rng, bones = np.random.default_rng(seed), knee_bones(surfaces)
    given = solid(surfaces["femur"], "femur").vertices
    to_knee = np.eye(4)
    to_knee[:3] = np.linalg.lstsq(np.c_[given, np.ones(len(given))], bones["femur"].vertices)[0].T
    poses = dict.fromkeys(bones, np.eye(4))
    if flexion is not None:  # The flesh is laid around bones that already rest on one another.
        knee = StraightKnee(surfaces, side, 90)
        bones, poses = knee.surfaces, knee.poses(flexion)
    for name in {"tibia", "fibula"} & bones.keys():
        poses[name] = poses[name] @ make_pose(np.eye(3), (0, 0, closer))
    poses = {
        name: turned(*turn) @ turned(-(flexion or 0) / 2, 0, 0) @ poses[name] for name in bones
    }
    cones = knee_cones(bones)
    cones += [
        Cone(n, limb_axis(bones[n].vertices, z / 3, z, 1.6 * z), (48, 48)) for n, z in _SHAFTS
    ]
    others = [(name, moved(solid(mesh, name), to_knee)) for name, mesh in neighbours]
    for name, mesh in others:
        radius = np.ptp(mesh.vertices, axis=0).max() / 2 + 15
        cones.append(Cone(name, np.array([mesh.centre, mesh.centre + 1]), (radius, radius)))
    cones = [c._replace(ends=transform_points(poses[c.bone], c.ends)) for c in cones]
    bones = {name: moved(mesh, poses[name]) for name, mesh in bones.items()}
    bones |= {str(n): moved(mesh, poses[name]) for n, (name, mesh) in enumerate(others)}
    phantom = Phantom(bones, Flesh(cones), trabecular_texture(rng), makeup)
    spacing = np.array(spacing, float)
    # A thick slice is hardly blurred beyond its own width.
    scanner = Scanner(blur * spacing[0] / spacing[::-1], 0)
    ct, labels = phantom.scan(spacing, rng, np.array(box, float), scanner)
    labels.voxels[labels.voxels > len(surfaces)] = 0
    units = ct.voxels.astype(np.float32)
    if cast:
        leg = units > -500
        inner, outer = (
            ndimage.maximum_filter(leg, 2 * np.rint(mm / spacing[::-1]).astype(int) + 1)
            for mm in (1.5, 6)
        )
        units += ndimage.gaussian_filter(np.float32(1900) * (outer & ~inner), 0.7)
    if sharpening:
        units += sharpening * (units - ndimage.gaussian_filter(units, (0, 1, 1)))
    units += noise * rng.standard_normal(units.shape, np.float32)
    return Volume(np.rint(units).astype(np.int16), ct.affine), labels


def mirror(volume):
    return Volume(np.ascontiguousarray(volume.voxels[..., ::-1]), volume.affine)


def pair(left):
    """A left leg beside its mirror image."""
    return Volume(np.concatenate([left.voxels[..., ::-1], left.voxels], axis=2), left.affine)


def dice(found, truth):
    """Of each bone that the truth holds."""
    return {
        label: 2 * np.sum((found == label) & (truth == label)) / (size + np.sum(found == label))
        for label in range(1, 5)
        if (size := np.sum(truth == label))
    }
