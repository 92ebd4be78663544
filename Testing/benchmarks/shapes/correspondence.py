"""Correspondence on real femurs and patellas."""

import time

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from osteoshape.geometry.mesh import Mesh
from osteoshape.io.meshes.specimens import read_surfaces
from osteoshape.shapes.correspondence import CorrespondenceOptions, correspond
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


def measure_patellas(same_pose):
    """Every third is mirrored, and named so. With `same_pose`, each is tilted by about 20°."""
    known = np.load(data_folder() / "bones" / "llp26" / "patella_left.npz")
    random, meshes, truths = np.random.default_rng(0), {}, {}
    for index, shape in enumerate(known["training_shapes"]):
        turn = Rotation.from_rotvec(random.normal(0, 0.2 if same_pose else 10, 3))
        name, points = f"{index}_{'LRL'[index % 3]}", turn.apply(shape)
        truths[name] = points
        signs = (-1 if name.endswith("R") else 1, 1, 1)
        meshes[name] = Mesh(points * signs, np.roll(known["faces"], index, axis=0))
    options = CorrespondenceOptions(1500, same_pose=same_pose, skip_misfits=True)
    ensemble = correspond(meshes, options)
    fits = ensemble.points * (-1 if ensemble.side == "right" else 1, 1, 1)
    # Where each specimen's true landmarks fall on the mean; they should all agree.
    mean = generalised_procrustes(fits, scale=False).mean(axis=0)
    pairs = zip(fits, ensemble.names, strict=True)
    places = np.array([mean[KDTree(fit).query(truths[name])[1]] for fit, name in pairs])
    errors = np.linalg.norm(places - np.median(places, axis=0), axis=2).mean(axis=1)
    what = "Tilted, with `--same-pose`" if same_pose else "In any pose"
    return what, len(meshes) - len(errors), f"{np.median(errors):.1f} mm", f"{errors.max():.1f} mm"


def mean_distance(source, target, random):
    """From the middles of triangles drawn by area, which lie further off than the vertices."""
    a, b, c = source.vertices[source.faces.T]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    return distances(random.choice((a + b + c) / 3, 1000, p=areas / areas.sum()), target).mean()


if __name__ == "__main__":
    table("correspondence-femurs", ["What", "Measured"], measure_femurs())
    titles = "26 patellas", "Refused", "Median error of the rest", "Worst"
    table("correspondence-patellas", titles, map(measure_patellas, (False, True)))
