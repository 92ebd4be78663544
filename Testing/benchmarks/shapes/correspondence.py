"""Correspondence on real femurs."""

import time

import numpy as np

from osteoshape.geometry.mesh import Mesh
from osteoshape.io.meshes.specimens import read_surfaces
from osteoshape.shapes.correspondence import correspond
from osteoshape.shapes.procrustes import generalised_procrustes
from osteoshape.shapes.statistics.quality import model_quality
from Testing.benchmarks.common import data_folder, table
from Testing.support.bones import distances, folds, mirrored_names, scrambled


def measure_femurs():
    """Each is in a random pose, under a name that does not give its side away."""
    femurs = read_surfaces([data_folder() / "bones" / "vsd-femurs"])
    random = np.random.default_rng(0)
    meshes = {f"s{i}": scrambled(mesh, random)[0] for i, mesh in enumerate(femurs.values())}
    start = time.process_time()
    ensemble = correspond(meshes)
    yield "CPU time a specimen", f"{(time.process_time() - start) / len(meshes):.1f} s"
    mirrored = [name in mirrored_names(ensemble) for name in meshes]
    right = [name.endswith("R") for name in femurs]
    yield "Sides found", f"{np.equal(mirrored, right).sum()} of {len(femurs)}"
    fits = [
        Mesh(points * (-1 if flip else 1, 1, 1), ensemble.faces)
        for points, flip in zip(ensemble.points, mirrored, strict=True)
    ]
    pairs = list(zip(fits, meshes.values(), strict=True))
    for what, ordered in (("fit to bone", pairs), ("bone to fit", [p[::-1] for p in pairs])):
        means = [mean_distance(source, target, random) for source, target in ordered]
        yield f"Distance from {what}", f"{np.mean(means):.2f} mm; at worst {max(means):.2f} mm"
    yield "Edges folded by over 100°", sum(map(folds, fits))
    quality = model_quality(generalised_procrustes(ensemble.points, scale=False))
    yield "Compactness, 10 components", f"{quality.compactness[9]:.1%}"
    yield "Generalisation, 10 components", f"{quality.generalisation[9]:.2f} mm"
    yield "Specificity, 10 components", f"{quality.specificity[9]:.2f} mm"


def mean_distance(source, target, random):
    """From the middles of triangles drawn by area, which lie further off than the vertices."""
    a, b, c = source.vertices[source.faces.T]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    return distances(random.choice((a + b + c) / 3, 1000, p=areas / areas.sum()), target).mean()


if __name__ == "__main__":
    table("correspondence-femurs", ["What", "Measured"], measure_femurs())
