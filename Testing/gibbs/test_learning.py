import numpy as np
import pytest
from scipy.stats import multivariate_normal
from threadpoolctl import threadpool_limits

from osteoshape.errors import InputError
from osteoshape.gibbs.appearance import Appearance, fit_appearance
from osteoshape.gibbs.field import GibbsField, flat_field, offsets_within, potts
from osteoshape.gibbs.learning import (
    learn_appearance,
    learn_field,
    learn_from_images,
    match_statistics,
)
from osteoshape.gibbs.sampler import marginals, sample
from osteoshape.gibbs.statistics import Statistics
from Testing.support.gibbs_scenes import blob_model
from Testing.support.paper_gibbs import Enumeration, random_field, sliced_discs


def attraction(field):
    """The part of two-label potentials that no shift into the unary term changes."""
    return np.einsum("akl,kl", field.potentials, [[1, -1], [-1, 1]]) / 4


def noisy(labels, means, noise):
    clean = np.array(means, float)[labels]
    return clean + np.random.default_rng(0).normal(0, noise, clean.shape)


def test_full_labels_give_back_the_blob_model_before_the_ceiling():
    truth, reports = blob_model(), []
    field = learn_field(
        [sample(truth, (160, 160))],
        flat_field(truth.offsets, 2),
        progress=lambda done, labels: reports.append((done, labels.mean())),
    )
    assert attraction(field) == pytest.approx(attraction(truth), abs=0.06)
    assert reports[-1][0] < 1
    assert reports[-1][1] == pytest.approx(0.19, abs=0.02)


@pytest.mark.parametrize(
    ("shape", "offsets"),
    [((3, 3), [(0, 1), (1, -1)]), ((2, 2, 2), [(0, 0, 1), (1, 0, 0), (0, 1, -1)])],
)
def test_the_exact_gradient_vanishes_where_learning_ends(shape, offsets):
    truth = Enumeration(random_field(offsets, 3, seed=3), shape)
    wanted = Statistics(truth.pair_frequencies(), truth.marginals().reshape(-1, 3).mean(axis=0))
    starts = np.random.default_rng(0).integers(3, size=(40, *shape))
    field = match_statistics(wanted, flat_field(truth.field.offsets, 3), starts)
    assert Enumeration(field, shape).pair_frequencies() == pytest.approx(wanted.pairs, abs=0.025)


def test_a_potts_fit_finds_each_directions_strength():
    offsets = np.eye(2, dtype=int)
    truth = GibbsField(offsets, np.multiply.outer([0.3, 0.9], np.eye(3)), np.zeros(3))
    field = learn_field([sample(truth, (96, 96))], flat_field(offsets, 3), as_potts=True)
    assert field.potentials == pytest.approx(truth.potentials, abs=0.07)


def test_learning_does_not_depend_on_the_number_of_threads():
    labels, fits = sliced_discs((64, 64), 2), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            fits.append(learn_field([labels], flat_field(offsets_within(5, 2), 3), most_steps=40))
    assert np.array_equal(fits[0].potentials, fits[1].potentials)


@pytest.mark.parametrize("share_labelled", [1.0, 0.03, None])
def test_images_teach_potentials_and_appearance_with_all_few_or_no_labels(share_labelled):
    truth = blob_model()
    labels = sample(truth, (96, 96))
    image = noisy(labels, [[0], [1]], 0.4)
    draws = np.random.default_rng(1).random(labels.shape)
    scribbles = share_labelled and [np.where(draws < share_labelled, labels.astype(int), -1)]
    field, appearance, _ = learn_from_images([image], scribbles, truth.offsets, 2, components=1)
    assert appearance.means.ravel() == pytest.approx([0, 1], abs=0.06)
    assert attraction(field) == pytest.approx(attraction(truth), abs=0.15)
    found = marginals(field, appearance.log_likelihoods(image)).argmax(axis=-1)
    assert (found != labels).mean() < 0.5 * ((image[..., 0] > 0.5) != labels).mean()


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1], [1, 0, 2]])
def test_a_prior_on_what_lies_above_what_names_colours_it_never_saw(order):
    labels = np.repeat(np.arange(3), 12)[:, None] * np.ones(36, int)
    field = learn_field([labels], flat_field(offsets_within(6, 2), 3))
    colours = np.eye(3)[order]
    appearance, _ = learn_appearance(field, [noisy(labels, colours, 0.3)], components=1)
    assert appearance.means[:, 0] == pytest.approx(colours, abs=0.1)


def test_likelihoods_are_the_mixtures_densities_and_missing_pixels_favour_no_label():
    means = np.array([[0.0, 1], [3, -1]])
    covariances = np.array([[[2, 0.5], [0.5, 1]], [[1, -0.3], [-0.3, 0.4]]])
    weights = np.array([[0.3, 0.7], [1, 0]])
    appearance = Appearance(weights, np.array([means] * 2), np.array([covariances] * 2))
    pixels = np.array([[0.5, 0.2], [2, -2], [np.nan, 0]])
    densities = [multivariate_normal(means[m], covariances[m]).pdf(pixels[:2]) for m in range(2)]
    found = appearance.log_likelihoods(pixels)
    assert found[:2] == pytest.approx(np.log(weights @ densities).T, rel=1e-5)
    assert found[2, 0] == found[2, 1]


def test_a_label_of_one_flat_value_gets_a_usable_appearance():
    labels = sliced_discs((48, 48), 1)
    image = 1000.0 * labels[..., None]
    found = fit_appearance(image, labels, 2, components=3).log_likelihoods(image)
    assert np.array_equal(found.argmax(axis=-1), labels)


def test_what_cannot_be_learnt_is_refused():
    labels, offsets = sliced_discs((48, 48), 1), offsets_within(1, 2)
    image = noisy(labels, [[0], [1]], 0.1)
    with pytest.raises(InputError, match="constant"):
        learn_from_images([0 * image], None, offsets, 2)
    with pytest.raises(InputError, match="Label 2 has too few"):
        learn_from_images([image], [labels], offsets, 3)
    with pytest.raises(InputError, match="its own size"):
        learn_from_images([image], [labels[1:]], offsets, 2)
    with pytest.raises(InputError, match="no finite"):
        learn_from_images([np.nan * image], None, offsets, 2)
    with pytest.raises(InputError, match="at least one"):
        learn_field([], potts(2, 2, 1))


def test_samples_from_a_prior_learnt_on_layers_keep_the_layers_in_order():
    rows, columns = np.indices((48, 48))
    labels = np.digitize(rows + 2 * np.sin(columns / 4), [16, 32])
    drawn = sample(learn_field([labels], flat_field(offsets_within(6, 2), 3)), labels.shape)
    assert set(drawn.flat) == {0, 1, 2}
    assert rows[drawn == 0].mean() < rows[drawn == 1].mean() < rows[drawn == 2].mean()


def test_without_offsets_a_volume_teaches_the_labels_odds():
    labels = (np.arange(4000).reshape(10, 20, 20) % 4 == 0).astype(int)
    field = learn_field([labels], flat_field(np.zeros((0, 3), int), 2))
    assert field.unary[0] - field.unary[1] == pytest.approx(np.log(3), abs=0.05)
