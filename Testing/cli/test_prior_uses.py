"""Whole uses of `osteoshape prior`, with default settings unless the use needs others."""

import numpy as np
import pytest
from scipy import ndimage

from osteoshape.errors import InputError
from osteoshape.gibbs.field import potts
from osteoshape.gibbs.sampler import marginals, sample
from osteoshape.io.models.priors import read_prior
from Testing.cli.test_prior import load, run, save
from Testing.GibbsShapePrior.discs import dice, discs
from Testing.support import gibbs_scenes as scenes


def learn(folder, image, labels, *options):
    save(folder / "a.png", labels.astype(np.uint8))
    save(folder / "images/a.tif", image)
    run("learn", folder / "a.png", "--images", folder / "images", "-o", folder / "p.npz", *options)
    return folder / "p.npz"


def segmented(prior, image):
    folder = prior.parent
    said = run("segment", prior, save(folder / "new.tif", image), "-o", folder / "found.png")
    assert "Doubtful" not in said
    return load(folder / "found.png")


def noisy(labels, seed):
    return np.random.default_rng(seed).normal(labels > 0, 0.5).astype(np.float32)


@pytest.fixture(scope="module")
def disc_prior(tmp_path_factory):
    return learn(tmp_path_factory.mktemp("discs"), *discs(), "--scale", 3)


@pytest.mark.parametrize("other", [scenes.RIGHT_FOOTED, scenes.BRIDGE], ids=["mirror", "bridge"])
def test_joined_priors_tell_shapes_apart_whose_parts_look_alike(tmp_path, other):
    shapes = [scenes.LEFT_FOOTED, other]
    examples = [scenes.collage([shape], 144, seed) for seed, shape in enumerate(shapes)]
    priors = [learn(tmp_path / str(n), noisy(e, n), e) for n, e in enumerate(examples)]
    run("combine", *priors, "-o", tmp_path / "both.npz")
    truth = scenes.collage(shapes, 288, 20)
    image = noisy(truth, 20)
    found = segmented(tmp_path / "both.npz", image)
    evidence = -2 * (image[..., None] - (np.arange(7) > 0)) ** 2
    baseline = marginals(potts(7, 2, 1.0), evidence).argmax(axis=-1)
    assert scenes.class_accuracy(found, truth, 3) >= 0.95
    assert np.mean(found != truth) <= np.mean(baseline != truth) / 2


@pytest.mark.usefixtures("rough_classifier")
def test_priors_of_different_scales_are_refused_with_a_scale_to_use(disc_prior, tmp_path):
    other = learn(tmp_path, *discs(1), "--scale", 2)
    with pytest.raises(InputError, match="scale set to 2"):
        run("combine", disc_prior, other, "-o", tmp_path / "both.npz")


def test_the_blob_models_offsets_are_found_by_default(tmp_path):
    model = scenes.blob_model()
    blobs = save(tmp_path / "blobs.png", sample(model, (128, 128), seed=3))
    run("learn", blobs, "--radius", 6, "--offsets", 8, "-o", tmp_path / "p.npz")
    found = read_prior(tmp_path / "p.npz").field.offsets
    assert scenes.undirected(found) == scenes.undirected(model.offsets)


def test_a_sample_holds_bodies_of_the_examples_size(disc_prior, tmp_path):
    run("sample", disc_prior, "-o", tmp_path / "sample.png")
    bodies, _ = ndimage.label(load(tmp_path / "sample.png"))
    disc_cells = np.pi * (9 / 3) ** 2
    assert 0.5 < np.median(np.bincount(bodies.ravel())[1:]) / disc_cells < 2


@pytest.mark.parametrize("seed", [0, 1, 7])
def test_a_plain_prior_segments_once_it_has_learnt_an_appearance(tmp_path, seed):
    image, mask = discs(1)
    plain, relearnt = tmp_path / "plain.npz", tmp_path / "relearnt.npz"
    run("learn", save(tmp_path / "mask.png", discs()[1]), "--seed", seed, "-o", plain)
    with pytest.raises(InputError, match="prior relearn"):
        segmented(plain, image)
    run("relearn", plain, save(tmp_path / "dark.png", 255 - image), "--seed", seed, "-o", relearnt)
    assert dice(segmented(relearnt, 255 - image), mask) > 0.9


def test_borders_are_finer_than_the_cells_without_a_classifier(tmp_path):
    (image, mask), (new, truth) = discs(), discs(1)
    strokes = np.zeros_like(mask)
    strokes[::4] = 2 - mask[::4]
    prior = learn(tmp_path, image, strokes, "--scribbles", "--background", 2, "--scale", 4)
    cells = segmented(prior, new).reshape(16, 4, 24, 4)
    assert np.ptp(cells, axis=(1, 3)).any()
    assert dice(cells.reshape(truth.shape), truth) > 0.8


@pytest.mark.parametrize("structure", ["auto", "growth"])
def test_objects_that_differ_only_in_hue_are_found(tmp_path, structure):
    def coloured(seed):
        mask = discs(seed)[1]
        hues = np.array([(140, 110, 125), (110, 140, 125)])[mask]
        return np.random.default_rng(seed).normal(hues, 15).astype(np.uint8), mask

    image, truth = coloured(1)
    assert (
        dice(segmented(learn(tmp_path, *coloured(0), "--structure", structure), image), truth)
        > 0.92
    )


def test_scribbles_that_avoid_the_borders_do_not_give_objects_their_halo(tmp_path):
    mask = discs()[1]
    glow = ndimage.gaussian_filter(100.0 * mask, 1.5) + ndimage.gaussian_filter(30.0 * mask, 4)
    image = np.random.default_rng(0).normal(glow, 1 + glow / 6).astype(np.float32)
    clear = ndimage.binary_erosion(mask, iterations=3) + 2 * (glow < 3)
    prior = learn(tmp_path, image, clear, "--scribbles", "--background", 2)
    assert dice(segmented(prior, image), mask) > 0.88
