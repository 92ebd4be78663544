"""Dice of the default segmentation on held-out nuclei and knees, with peers and an ablation.

The graph cut needs PyMaxflow, from the `benchmarks` extra.
"""

import csv
import json
import shutil
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw

from osteoshape.geometry.volume import Volume
from osteoshape.gibbs.options import PriorOptions, SegmentOptions
from osteoshape.io.images.volumes import read_volume, write_volume
from osteoshape.io.meshes.reader import read_mesh
from osteoshape.io.trial_file import read_trial
from osteoshape.registration.tracker import Tracker
from osteoshape.segmentation.features.image import ImageFeatures
from osteoshape.segmentation.features.intensity import normalised
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.segment import segment
from osteoshape.segmentation.training.parts import class_maps
from osteoshape.segmentation.training.supervised import with_classifier
from osteoshape.segmentation.training.train import learn_prior
from osteoshape.simulation.anatomy import LABELS
from osteoshape.simulation.phantom import KneePhantom
from Testing.benchmarks.common import data_folder, table
from Testing.benchmarks.tracking.contours import errors_of, medians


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
    """Named priors, learnt from `examples`."""
    images, labels = zip(*examples, strict=True)
    yield "Default", (prior := learn_prior(labels, images))
    yield "No prior, classifier trained again", without_prior(prior, examples)
    yield "Offsets of at most 2 cells", learn_prior(labels, images, PriorOptions(radius=2))
    yield "One part for each class", learn_prior(labels, images, PriorOptions(parts=1))
    yield "No classifier", replace(prior, classifier=None)


def without_prior(prior, examples):
    """Zero potentials, and a classifier that has learnt to do without them."""
    flat = replace(prior, field=replace(prior.field, potentials=0 * prior.field.potentials))
    classes, _ = class_maps([labels for _, labels in examples], "auto")
    seen = [
        ImageFeatures.of(image, prior.cell, prior.pixel, prior.absolute) for image, _ in examples
    ]
    return with_classifier(flat, classes, seen, seed=0)


def held_out_dice(prior, examples):
    return f"{mean_dice(lambda image: segment(prior, image).labels, examples[1::2]):.3f}"


def best_peer(condition, examples):
    """The scores of the peers come with the data, but for images with lines."""
    if condition != "lines":
        scores = json.loads((data_folder() / "images/nuclei/baseline_dice.json").read_text())
        return max(s["test_mean"] for name, s in scores.items() if name.startswith(condition))
    cuts = [
        partial(potts_cut, threshold=threshold, strength=strength)
        for threshold in (0.35, 0.5, 0.65)
        for strength in (0.8, 1.4, 2.2)
    ]
    return mean_dice(max(cuts, key=lambda cut: mean_dice(cut, examples[::2])), examples[1::2])


def simulated(person, voxel=(0.8, 0.8, 0.9)):
    folder = data_folder() / "bones" / "vsd-lower-limb"
    bones = {name: read_mesh(folder / f"{person}_{name.title()}_L.ply") for name in LABELS}
    rng = np.random.default_rng(int(person[1:]))
    ct, labels = KneePhantom(bones, "left", rng).scan(np.array(voxel), rng)
    return Picture.of_volume(ct), labels.voxels


def bone_dice(found, truth):
    return ", ".join(f"{dice(found == value, truth == value):.3f}" for value in LABELS.values())


def measure_nuclei():
    """Also returns the ablation's column."""
    rows = []
    for condition, title in ("clean", "Clean"), ("noisy", "Noisy"), ("lines", "With bright lines"):
        examples = list(nuclei(condition))
        tried = islice(variants(examples[::2]), None if condition == "noisy" else 1)
        scores = {name: held_out_dice(prior, examples) for name, prior in tried}
        rows.append([title, scores["Default"], f"{best_peer(condition, examples):.3f}"])
        if condition == "noisy":
            ablation = scores
    table("segmentation-nuclei", ["Images", "Dice", "Best peer"], rows)
    return ablation


def measure_knees():
    """Also returns the ablation's column."""
    priors, (upright, truth) = dict(variants([simulated("z027")])), simulated("z013")
    bare = SegmentOptions(finish=False)
    ablation = {
        name: bone_dice(segment(p, upright, bare).labels, truth) for name, p in priors.items()
    }
    folder = data_folder() / "xray" / "knee-simulated"
    ct, truth = read_volume(folder / "ct.nrrd"), read_volume(folder / "bones.nrrd").voxels
    found = segment(priors["Default"], Picture.of_volume(ct), bare).labels
    rows = [
        ["Upright", ablation["Default"]],
        ["Oblique, from another simulator", bone_dice(found, truth)],
    ]
    table("segmentation-knees", ["CT", "Dice: femur, tibia, patella, fibula"], rows)
    header = ["Bone", "Median difference", "Frames `ok`", "From the true labels"]
    table("segmentation-tracking", header, list(compare_tracking(folder, Volume(found, ct.affine))))
    return ablation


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
        yield bone.name, gap, *counts


if __name__ == "__main__":
    on_nuclei, on_knees = measure_nuclei(), measure_knees()
    rows = [(name, score, on_knees[name]) for name, score in on_nuclei.items()]
    table("segmentation-ablation", ["Ablation", "Noisy nuclei", "Upright knee"], rows)
