"""Random CTs that reach the ankle or the hip, where other bones meet the knee's."""

import numpy as np

from osteoshape.geometry.mesh import Mesh
from osteoshape.segmentation.knee.prior import BONES
from osteoshape.simulation.bone_tissue import Makeup
from Testing.benchmarks.tracking.corpus_draws import DRAWS, vsd
from Testing.support.knee_scans import scan

FOOT = "talus", "calcaneus", "tarsals"


def draw_leg(name, number):
    """A CT, its labels, its side and its far joint, which may be closed. Shafts vary in length."""
    rng = np.random.default_rng([DRAWS[name].seed, 11, number])
    side, is_hip = DRAWS[name].foot_and_hip, number % 3 == 2
    bones = {bone: vsd("z013", bone, side) for bone in BONES}
    knee = bones["tibia"].vertices[:, 2].max()
    longer, closer = rng.uniform(-60, 30), rng.uniform(0, 1.2)

    def stretched(mesh, shift=0):
        heights = mesh.vertices[:, 2] - knee
        moves = np.sign(heights) * (np.interp(np.abs(heights), (110, 270), (0, longer)) - shift)
        return Mesh(mesh.vertices + np.outer(moves, (0, 0, 1)), mesh.faces)

    carrier, names = ("femur", ["hip"]) if is_hip else ("tibia", FOOT)
    neighbours = [(carrier, stretched(vsd("z013", each, side), closer)) for each in names]
    bones = {bone: stretched(mesh) for bone, mesh in bones.items()}
    far = np.abs(bones[carrier].vertices[:, 2] - knee).max()
    end = far + rng.uniform(-60, 30) if is_hip else far + rng.uniform(15, 75)
    low, high = (-70, end) if is_hip else (-end, rng.uniform(-10, 40))
    pixel, thick = rng.uniform(0.9, 1.4), rng.random() < 0.4
    ct, labels = scan(
        bones,
        side,
        spacing=(pixel, pixel, rng.uniform(2, 3.5) if thick else pixel),
        box=((-95, -75, low), (95, 85, high)),
        makeup=Makeup(*rng.uniform([1100, 80, 60, 0.5], [1800, 400, 140, 1.6])),
        blur=rng.uniform(0.5, 0.9),
        noise=rng.uniform(8, 30),
        seed=rng.integers(2**31),
        neighbours=neighbours,
    )
    return ct, labels, side, "hip" if is_hip else "ankle"
