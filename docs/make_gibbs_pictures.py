"""Run the five experiments of the Gibbs paper, print their figures and draw their pictures.

`python -m docs.make_gibbs_pictures`
"""

from itertools import islice
from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from osteoshape.gibbs.field import offsets_within, potts
from osteoshape.gibbs.learning import learn_appearance, learn_from_images
from osteoshape.gibbs.sampler import marginals, sample
from osteoshape.gibbs.structure import growing, learn_structure
from osteoshape.segmentation.learnt.belief_propagation import spread_offsets
from osteoshape.segmentation.learnt.combine import combine_priors
from osteoshape.segmentation.learnt.segment import segment
from osteoshape.segmentation.learnt.training.train import learn_prior
from osteoshape.segmentation.picture import Picture
from Testing.benchmarks.common import table
from Testing.support import gibbs_scenes as scenes

PICTURES = Path(__file__).parent / "pictures"
COLOURS = ListedColormap(["#222", "#56b4e9", "#0072b2", "#009e73", "#f0e442", "#e69f00", "#d55e00"])


def draw(name, panels):
    figure = Figure((1.7 * len(panels), 1.95), layout="constrained")
    for axes, (title, picture) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        if picture.dtype.kind == "f":
            axes.imshow(np.rint(picture.clip(0, 1) * 15) / 15, "gray", interpolation="nearest")
        else:
            axes.imshow(picture, COLOURS, vmin=-0.5, vmax=6.5, interpolation="nearest")
        axes.set_title(title, fontsize=9)
        axes.set_axis_off()
    figure.savefig(PICTURES / f"gibbs-{name}.png", dpi=90, pil_kwargs={"optimize": True})


def offset_map(offsets, radius):
    picture = np.zeros((2 * radius + 1,) * 2, int)
    picture[tuple((radius + np.vstack([offsets, -offsets])).T)] = 4
    picture[radius, radius] = 1
    return picture


def noisy(values, seed, noise=0.5):
    return values + np.random.default_rng(seed).normal(0, noise, values.shape)


def decide(field, log_likelihoods):
    return marginals(field, log_likelihoods).argmax(axis=-1)


def relations():
    images, truths = zip(*map(scenes.landscape, range(3)), strict=True)
    scribbles = np.full_like(truths, -1)
    for label, top in enumerate([2, 22, 40]):
        scribbles[:, top : top + 5, 8:56] = label
    panels = {"Image": images[0]}
    runs = []
    for name, offsets in ("Prior", spread_offsets(20, 2, 24)), ("Potts", offsets_within(1, 2)):
        field, _, _ = learn_from_images(images, scribbles, offsets, 3, as_potts=name == "Potts")
        found = [learn_appearance(field, images, seed=seed)[1] for seed in range(5)]
        right = np.mean(np.equal(found, truths), axis=(1, 2, 3))
        runs.append(np.count_nonzero(right > 0.9))
        panels[f"{name}: sample"] = sample(field, truths[0].shape) + 1
        panels[f"{name}: re-learnt"] = found[0][0] + 1
    draw("relations", panels)
    yield "1. Relations", "runs of 5 that re-learn over 90% of the pixels right", *runs


def cells():
    examples = [scenes.cells(seed) for seed in range(3)]
    images = [image[..., None] for image, _, _ in examples]
    scribbles = [np.where(np.arange(len(truth)) < 64, truth, -1) for _, truth, _ in examples]
    image, truth, streaks = scenes.cells(10)
    panels, scores = {"Held-out image": image}, []
    for name, offsets in ("Prior", offsets_within(12, 2)), ("Baseline", np.eye(2, dtype=int)):
        field, appearance, _ = learn_from_images(images, scribbles, offsets, 2)
        found = decide(field, appearance.log_likelihoods(image[..., None]))
        dice = 2 * (found & truth).sum() / (found.sum() + truth.sum())
        scores.append(f"{dice:.2f}; {found[streaks].mean():.0%}")
        panels |= {f"{name}: sample": sample(field, truth.shape), f"{name}: result": found}
    draw("cells", panels)
    yield "2. Discs and streaks", "Dice; streak pixels taken for discs", *scores


def blobs():
    model = scenes.blob_model()
    labels = sample(model, (128, 128))
    panels = {"Example": labels, "True offsets": offset_map(model.offsets, 6)}
    for method in "growth", "shrinking":
        field = learn_structure([labels], 2, 6, 8, method)
        panels[f"By {method}"] = offset_map(field.offsets, 6)
    draw("blobs", panels | {"Sample of the fit": sample(field, labels.shape, seed=1)})


def composite():
    example, truth = (scenes.collage([scenes.PERSON], 96, seed, gap=2) for seed in range(2))
    image = noisy(truth, 0, noise=1)
    evidence = -0.5 * (image[..., None] - np.arange(7)) ** 2
    stages = growing([example], 7, offsets_within(24, 2), "growth", np.random.default_rng(0))
    fields = list(islice(stages, 20))
    panels = {"Held-out image": image / 6}
    for name, field in ("5 offsets", fields[4]), ("20 offsets", fields[19]):
        panels[f"Sample, {name}"] = sample(field, truth.shape)
    errors = []
    for field in potts(7, 2, 1.0), fields[19]:
        found = decide(field, evidence)
        errors.insert(0, f"{(found != truth)[truth > 0].mean():.1%}")
    draw("composite", panels | {"Offsets": offset_map(field.offsets, 24), "Result": found})
    yield "4. Composite shape", "wrong labels among the objects' pixels", *errors


def joined():
    for name, other in (
        ("Mirror images", scenes.RIGHT_FOOTED),
        ("Two different shapes", scenes.BRIDGE),
    ):
        shapes, priors = [scenes.LEFT_FOOTED, other], []
        for seed, shape in enumerate(shapes):
            labels = scenes.collage([shape], 144, seed)
            picture = Picture(noisy(labels > 0, seed), (1, 1))
            priors.append(learn_prior([labels], [picture]))
        prior = combine_priors(priors)
        truth = scenes.collage(shapes, 288, 20)
        image = noisy(truth > 0, 20)
        evidence = -2 * (image[..., None] - (np.arange(7) > 0)) ** 2
        found = {
            "Joined prior": segment(prior, Picture(image, (1, 1))).labels,
            "Potts": decide(potts(7, 2, 1.0), evidence),
        }
        scores = []
        for labels in found.values():
            right, wrong = scenes.class_accuracy(labels, truth, 3), (labels != truth)[truth > 0]
            scores.append(f"{right:.1%}; {wrong.mean():.1%}")
        yield f"5. {name}", "objects of the right class; wrong parts", *scores
    panels = {"Image": image, "Truth": truth} | found
    draw("joined", {title: picture[:130, :130] for title, picture in panels.items()})


if __name__ == "__main__":
    blobs()
    rows = [row for experiment in (relations, cells, composite, joined) for row in experiment()]
    table("gibbs-experiments", ["Experiment", "Measure", "Shape prior", "Baseline"], rows)
