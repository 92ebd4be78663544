"""Learning, without labels, the appearance that a prior's shapes have in another image."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import ndimage
from threadpoolctl import threadpool_limits

from osteoshape.arrays import Array, Bools
from osteoshape.errors import InputError
from osteoshape.geometry.boxes import tiles
from osteoshape.gibbs.appearance import Appearance, fit_appearance
from osteoshape.gibbs.joining import share_looks
from osteoshape.gibbs.learning import labelled_clusters, learn_appearance
from osteoshape.gibbs.statistics import frequencies
from osteoshape.segmentation.features.channels import CONTEXT_CHANNELS
from osteoshape.segmentation.features.image import ImageFeatures, oriented
from osteoshape.segmentation.labels import BACKGROUND
from osteoshape.segmentation.learnt.segment import segment
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.prior import Prior

_MOST_CELLS = 2**19
_MOST_SWELLING = 2
_CLUSTER_BLUR = 1
_UNSEEN_FREQUENCY = 1e-4
_SAME_RESULT_DICE = 0.7
_EDGE_BLUR = 1.5
_RINGS = (0, -2, 2, -4, 4)  # In pixels outwards from a border.
_INNER_BORDER = 5  # Its width in pixels.
_LEAST_EDGE_SHARE = 0.9
_LEAST_EDGE_TO_NOISE = 2.5  # Outlines drawn through pure noise reach about 1.7.
_THICKNESS_FACTOR = 1.35
_REMEDY = "correct the result with scribbles, or label a similar image and learn a new prior"


def relearn_appearance(prior: Prior, image: Picture, seed: int = 0) -> Prior:
    """A prior that segments `image`. It is refused unless `prior` fails and the new one does not.

    An appearance learnt without labels is coarser than one learnt with them, and the pixel
    classifier is lost, so re-learning would make a good result worse.
    """
    with threadpool_limits(1):
        features, before = ImageFeatures.for_prior(prior, oriented(prior, image)), None
        if _knows_channels(prior, features.channels):
            if not (before := segment(prior, image)).doubts:
                raise InputError(
                    "the prior already passes the checks on this image, and re-learning would only "
                    f"make its borders coarser; segment the image, and if need be {_REMEDY}"
                )
            if not segment(negative := replace(prior, negative=not prior.negative), image).doubts:
                return negative
        relearnt = _with_appearance(prior, features.channels, seed)
        found = segment(relearnt, image)
        objects = found.labels != prior.values[0]
        if found.doubts:
            raise _refusal("; ".join(found.doubts))
        if not _follows_edges(features, oriented(prior, image).to_upright(found.labels)):
            raise _refusal("the borders do not lie on the image's edges")
        if before and _dice(before.labels != prior.values[0], objects) > _SAME_RESULT_DICE:
            raise _refusal("the same objects are found, only more coarsely")
    return relearnt


def _refusal(cause: str) -> InputError:
    return InputError(f"with the appearance learnt from this image, {cause}; {_REMEDY}")


def _knows_channels(prior: Prior, channels: Array) -> bool:
    return prior.appearance is not None and prior.appearance.means.shape[-1] == channels.shape[-1]


def _with_appearance(prior: Prior, channels: Array, seed: int) -> Prior:
    if channels[..., 0].size > _MOST_CELLS:
        raise InputError(f"re-learning takes at most {_MOST_CELLS:,} cells; crop the image")
    parts = _found_parts(prior, channels, seed).ravel()
    pixels = channels.reshape(len(parts), -1)
    appearance = fit_appearance(pixels, parts, prior.field.label_count, seed=seed)
    if prior.edge_weight and len(prior.values) > 2:
        appearance = share_looks(appearance)
    return replace(prior, appearance=appearance, classifier=None)


def _found_parts(prior: Prior, channels: Array, seed: int) -> Array:
    """Each cell's part, from the first start whose classes cover about their usual shares."""
    shares = np.bincount(prior.part_classes, prior.part_frequencies)
    for parts in _labellings(prior, channels, seed):
        found = np.bincount(prior.part_classes[parts].ravel(), minlength=len(shares)) / parts.size
        # A class that grows this much has changed places with another, or taken in its halo.
        if (found < _MOST_SWELLING * shares).all():
            return parts
    raise _refusal("a class covers over twice as much of the image as in the examples")


def _labellings(prior: Prior, channels: Array, seed: int) -> Iterator[Array]:
    """The parts found from the old appearance, from clusters, and from the field alone."""
    # Only the cells' means are used, since the other channels would widen the objects.
    means = slice(None, None, 1 if prior.cell is None else CONTEXT_CHANNELS)

    def learnt_from(start: Appearance | None) -> Array:
        return learn_appearance(prior.field, [channels[..., means]], start, seed=seed)[1][0]

    if (old := prior.appearance) and _knows_channels(prior, channels):
        covariances = old.covariances[..., means, means]
        yield learnt_from(Appearance(old.weights, old.means[..., means], covariances))
    parts = learnt_from(_clustered(prior, channels[..., means], seed))
    # Frequencies take the rarer cluster for the objects. In a crowded image that is the gaps.
    if _has_usual_thickness(prior, parts):
        yield parts
    yield learnt_from(None)


def _clustered(prior: Prior, image: Array, seed: int) -> Appearance:
    """The appearance of the image's clusters, each taken for the part that is arranged like it.

    The examples' pair frequencies decide, and not the field's score. The potentials were fitted
    only near the examples, so they may well prefer the objects and the background exchanged.
    """
    smooth = ndimage.gaussian_filter(image, _CLUSTER_BLUR, axes=range(image.ndim - 1))
    log_frequencies = np.log(prior.pair_frequencies + _UNSEEN_FREQUENCY)
    judge = replace(prior.field, potentials=log_frequencies, unary=0 * prior.field.unary)
    parts = labelled_clusters(judge, [smooth], seed).reshape(image.shape[:-1])
    return fit_appearance(image, parts, prior.field.label_count, seed=seed)


def _follows_edges(features: ImageFeatures, labels: Array) -> bool:
    """Whether the gradient on the outlines stands out from noise, and matches any nearby ring's.

    The appearance was not fitted to gradients, so this is separate evidence. One tile is enough.
    """
    tile = max(tiles(labels), key=lambda box: np.count_nonzero(np.diff(labels[box])))
    inside = labels[tile] != BACKGROUND
    slope = sum(
        ndimage.gaussian_gradient_magnitude(grey[tile], _EDGE_BLUR) for grey in features.grey
    )
    within, without = map(ndimage.distance_transform_edt, (inside, ~inside))
    outwards = np.where(inside, 0.5 - within, without - 0.5)
    # A border between two classes of object is an edge too, and must not count against the outline.
    greatest = ndimage.maximum_filter(labels[tile], _INNER_BORDER)
    least = ndimage.minimum_filter(np.where(inside, labels[tile], greatest.max()), _INNER_BORDER)
    rings = ((np.abs(outwards - ring) < 1) & ((greatest <= least) | (ring == 0)) for ring in _RINGS)
    border, *others = (np.sum(slope * ring) / max(ring.sum(), 1) for ring in rings)
    noise = np.quantile(slope, 0.25)
    return bool(border > max(_LEAST_EDGE_SHARE * max(others), _LEAST_EDGE_TO_NOISE * noise))


def _has_usual_thickness(prior: Prior, parts: Array) -> bool:
    offsets = prior.field.offsets
    shortest = int(np.argmin((offsets**2).sum(axis=1)))
    [pairs] = frequencies([parts], offsets[[shortest]], prior.field.label_count).pairs
    ratio = _border_share(pairs) / _border_share(prior.pair_frequencies[shortest])
    return 1 / _THICKNESS_FACTOR < ratio < _THICKNESS_FACTOR


def _border_share(pairs: Array) -> float:
    """Of the pairs that touch an object, the share that cross its outline. Thin ones have more."""
    return float((pairs[0, 1:].sum() + pairs[1:, 0].sum() + 1e-9) / (1 - pairs[0, 0] + 1e-9))


def _dice(one: Bools, other: Bools) -> float:
    return float(2 * np.sum(one & other) / (one.sum() + other.sum()))
