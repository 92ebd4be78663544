"""Dice of the default segmentation on held-out nuclei and knees, with peers and an ablation.

Run `python -m Testing.benchmarks.segmentation clean noisy lines knees` with OSTEOSHAPE_DATA set.
Name fewer to run fewer, or add `ablation` to vary the settings too. `lines` needs PyMaxflow,
from the `benchmarks` extra.
"""

import csv
import resource
import shutil
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw

from osteoshape.geometry.volume import Volume
from osteoshape.gibbs.grey import normalised
from osteoshape.gibbs.observed import Observed
from osteoshape.gibbs.options import PriorOptions
from osteoshape.gibbs.parts import class_maps
from osteoshape.gibbs.picture import Picture
from osteoshape.gibbs.segment import segment
from osteoshape.gibbs.supervised import with_refiner
from osteoshape.gibbs.train import learn_prior
from osteoshape.io.meshes import read_mesh
from osteoshape.io.trial_file import read_trial
from osteoshape.io.volumes import read_volume, write_volume
from osteoshape.registration.tracker import Tracker
from osteoshape.simulation.anatomy import LABELS
from osteoshape.simulation.phantom import KneePhantom
from Testing.benchmarks.common import data_folder, row
from Testing.benchmarks.tracking import errors_of, medians


def dice(found, truth):
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def nuclei(condition):
    """(image, instance mask) pairs. Noise and lines are as strong as the nuclei's contrast."""
    folder = data_folder() / "images" / "nuclei"
    for number, entry in enumerate(csv.DictReader((folder / "index.csv").read_text().splitlines())):
        pixels, mask = (
            np.array(Image.open(folder / kind / f"{entry['name']}.png"))
            for kind in ("images", "labels")
        )
        rng, contrast = np.random.default_rng(number), float(entry["contrast"])
        if condition == "noisy":
            pixels = pixels + rng.normal(0, contrast, pixels.shape)
        if condition == "lines":
            lines = Image.new("1", pixels.shape[::-1])
            for ends in rng.uniform(0, lines.size * 2, (12, 4)):
                ImageDraw.Draw(lines).line(ends.tolist(), fill=1, width=3)
            pixels = np.where(lines, np.maximum(pixels, np.median(pixels) + contrast), pixels)
        yield Picture(pixels, (1, 1)), mask


def potts_cut(image, threshold, strength):
    import maxflow

    grey = normalised(image, absolute=False)[0][:] - threshold
    graph = maxflow.Graph[float]()
    nodes = graph.add_grid_nodes(grey.shape)
    graph.add_grid_edges(nodes, strength)
    graph.add_grid_tedges(nodes, np.maximum(-grey, 0), np.maximum(grey, 0))
    graph.maxflow()
    return graph.get_grid_segments(nodes)


def mean_dice(method, examples):
    return np.mean([dice(method(image) > 0, mask > 0) for image, mask in examples])


def variants(examples):
    """Named ways to segment, learnt from `examples`."""
    images, labels = zip(*examples, strict=True)

    def using(prior):
        return lambda image: segment(prior, image).labels

    prior = learn_prior(labels, images)
    yield "default", using(prior)
    if "ablation" in sys.argv:
        yield "no prior", using(without_prior(prior, examples))
        yield "no refiner", using(replace(prior, refiner=None))
        yield "1 part", using(learn_prior(labels, images, PriorOptions(parts=1)))
        yield "radius 2", using(learn_prior(labels, images, PriorOptions(radius=2)))


def without_prior(prior, examples):
    """Zero potentials, and a refiner that has learnt to do without them."""
    flat = replace(prior, field=replace(prior.field, potentials=0 * prior.field.potentials))
    classes, _ = class_maps([labels for _, labels in examples], "auto")
    seen = [Observed.of(image, prior.cell, prior.pixel, prior.absolute) for image, _ in examples]
    return with_refiner(flat, classes, seen, seed=0)


def measure_nuclei(condition):
    examples = list(nuclei(condition))
    training, held_out = examples[::2], examples[1::2]
    for name, method in variants(training):
        row(f"nuclei, {condition}, {name}", f"{mean_dice(method, held_out):.3f}")
    if condition == "lines":
        cuts = [
            partial(potts_cut, threshold=threshold, strength=strength)
            for threshold in (0.35, 0.5, 0.65)
            for strength in (0.8, 1.4, 2.2)
        ]
        best = max(cuts, key=lambda cut: mean_dice(cut, training))
        row(f"nuclei, lines, Potts cut {best.keywords}", f"{mean_dice(best, held_out):.3f}")


def simulated(person):
    folder = data_folder() / "bones" / "vsd-lower-limb"
    bones = {name: read_mesh(folder / f"{person}_{name.title()}_L.ply") for name in LABELS}
    rng = np.random.default_rng(int(person[1:]))
    ct, labels = KneePhantom(bones, "left", rng).scan(np.array([0.8, 0.8, 0.9]), rng)
    return Picture.of_volume(ct), labels.voxels


def measure_knees():
    folder = data_folder() / "xray" / "knee-simulated"
    ct, truth = read_volume(folder / "ct.nrrd"), read_volume(folder / "bones.nrrd").voxels
    scans = {"upright": simulated("z013"), "oblique": (Picture.of_volume(ct), truth)}
    for name, method in variants([simulated("z027")]):
        for scan, (image, labels) in scans.items():
            began, found = time.process_time(), method(image)
            seconds = time.process_time() - began
            scores = [f"{dice(found == v, labels == v):.3f}" for v in LABELS.values()]
            row(f"knee, {scan}, {name}", f"{', '.join(scores)}; {seconds:.1f} s")
        if name == "default":
            row("peak memory", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")
            compare_tracking(folder, Volume(found, ct.affine))


def compare_tracking(folder, labels):
    with TemporaryDirectory() as name:
        copy = shutil.copytree(folder, Path(name) / "trial", copy_function=shutil.copyfile)
        write_volume(copy / "bones.nrrd", labels)
        trials = [read_trial(place / "trial.toml") for place in (folder, copy)]
        tracks = [zip(*Tracker(trial).track(), strict=True) for trial in trials]
    for bone, true, ours in zip(trials[0].bones, *tracks, strict=True):
        poses = {(fit.frame, bone.name): fit.pose for fit in true if fit.pose is not None}
        counts = [sum(fit.status == "ok" for fit in fits) for fits in (ours, true)]
        gap = medians(errors_of([f for f in ours if (f.frame, bone.name) in poses], poses, bone))
        row(f"tracking, {bone.name}", "{}; {} ok, and {} from true labels".format(gap, *counts))


if __name__ == "__main__":
    if "knees" in sys.argv:
        measure_knees()
    for wanted in ("clean", "noisy", "lines"):
        if wanted in sys.argv:
            measure_nuclei(wanted)
