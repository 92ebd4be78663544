"""Random CTs of knees, with joint spaces from nearly closed to wide."""

import numpy as np

from osteoshape.geometry.mesh import Mesh
from osteoshape.simulation.bone_tissue import Makeup
from Testing.benchmarks.tracking.corpus_draws import DRAWS, knee
from Testing.support.knee_scans import scan

BOX = (-70, -80, -75), (70, 70, 55)


def draw_knee(name, number):
    """A CT and its labels. A quarter of the scans have thick slices, and a third a sharp kernel."""
    draw = DRAWS[name]
    rng = np.random.default_rng([draw.seed, 13, number])
    side, stretch = str(rng.choice(["left", "right"])), rng.uniform(0.92, 1.1, 3)
    person = int(rng.choice(draw.people)) if number % 5 == 4 else draw.knees
    bones = {n: Mesh(mesh.vertices * stretch, mesh.faces) for n, mesh in knee(person, side).items()}
    pixel, is_sharp = rng.uniform(0.6, 1), number % 3 == 1
    as_given = person == draw.knees and rng.random() < 0.4
    return scan(
        bones,
        side,
        spacing=(pixel, pixel, rng.uniform(1.5, 3) if number % 4 == 3 else rng.uniform(0.6, 1.25)),
        box=BOX,
        flexion=None if as_given else rng.uniform(0, 60),
        closer=rng.uniform(-1, 0) if as_given else rng.uniform(-1, 2.5),
        turn=rng.normal(0, (6, 6, 20)),
        makeup=Makeup(*rng.uniform([1100, 30, 60, 0.5], [1800, 320, 130, 1.5])),
        blur=rng.uniform(0.55, 1.05),
        sharpening=rng.uniform(0.5, 1.5) * is_sharp,
        noise=rng.uniform(25, 80) if is_sharp else rng.uniform(8, 25),
        seed=rng.integers(2**31),
    )
