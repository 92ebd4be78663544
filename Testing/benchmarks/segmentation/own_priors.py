"""Dice of the default segmentation on held-out nuclei and knees, with peers and an ablation.

The graph cut needs PyMaxflow, from the `benchmarks` extra.
"""

import csv
import json
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
from PIL import Image, ImageDraw

from osteoshape.gibbs.options import PriorOptions, SegmentOptions
from osteoshape.io.meshes.reader import read_mesh
from osteoshape.segmentation.features.image import ImageFeatures
from osteoshape.segmentation.features.intensity import normalised
from osteoshape.segmentation.learnt.segment import segment
from osteoshape.segmentation.learnt.training.parts import class_maps
from osteoshape.segmentation.learnt.training.supervised import with_classifier
from osteoshape.segmentation.learnt.training.train import learn_prior
from osteoshape.segmentation.picture import Picture
from osteoshape.simulation.anatomy import LABELS
from osteoshape.simulation.phantom import KneePhantom
from Testing.benchmarks.common import data_folder, table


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
    """The ablation's column."""
    upright, truth = simulated("z013")
    return {
        name: bone_dice(segment(prior, upright, SegmentOptions(finish=False)).labels, truth)
        for name, prior in variants([simulated("z027")])
    }


if __name__ == "__main__":
    on_nuclei, on_knees = measure_nuclei(), measure_knees()
    rows = [(name, score, on_knees[name]) for name, score in on_nuclei.items()]
    table("segmentation-ablation", ["Ablation", "Noisy nuclei", "Upright knee"], rows)
