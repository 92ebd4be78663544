"""Learning a prior from label maps, with or without their images."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from osteoshape.arrays import Array, Floats, Ints
from osteoshape.errors import InputError
from osteoshape.gibbs import learning
from osteoshape.gibbs.appearance import fit_appearance
from osteoshape.gibbs.field import offsets_within
from osteoshape.gibbs.fitting.ascent import Progress
from osteoshape.gibbs.options import PriorOptions
from osteoshape.gibbs.statistics import frequencies
from osteoshape.gibbs.structure import learn_structure
from osteoshape.segmentation.bones import from_strokes
from osteoshape.segmentation.checks.layout import size_limits
from osteoshape.segmentation.features.cells import averaged, cell_size
from osteoshape.segmentation.features.image import ImageFeatures
from osteoshape.segmentation.features.intensity import is_ct, is_hounsfield, look_like_bones
from osteoshape.segmentation.labels import require_learnable
from osteoshape.segmentation.learnt.belief_propagation import spread_offsets
from osteoshape.segmentation.learnt.training.parts import class_maps
from osteoshape.segmentation.learnt.training.supervised import coarse_prior, with_classifier
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.prior import Prior

_SCRIBBLE_RADIUS = 4
_PLAIN_RADIUS = {2: 6, 3: 3}
_PLAIN_OFFSETS = 8
_MOST_CELLS = 2**21
_SHRUNK_POTENTIALS = 1000  # Shrinking is surer than growth, but begins by fitting every candidate.


def learn_prior(
    labels: Sequence[Array],
    images: Sequence[Picture] | None,
    options: PriorOptions | None = None,
    scribbles: bool = False,
    progress: Progress | None = None,
) -> Prior:
    """Learn a prior from arrays.

    Args:
        labels: Maps of whole numbers, with 0 for the background.
        images: One for each map. Without them, the prior is the paper's plain model.
        scribbles: Whether the maps are partial, with -1 where nothing is known.
        progress: Receives the share that is done, and a sample of class indices.
    """
    options = options or PriorOptions()
    _check(labels, images, scribbles)
    if scribbles and options.structure != "auto":
        raise InputError("choosing offsets needs full labels; leave the structure at auto")
    if images is None:
        kind = "classes" if options.label_kind == "auto" else options.label_kind
        classes, values = class_maps(labels, kind)
        return _plain(classes, values, options, progress)
    if scribbles and options.method == "auto" and (bones := _marked_bones(labels, images)):
        labels, scribbles = bones, False
    labels = [image.to_upright(each) for image, each in zip(images, labels, strict=True)]
    images = [image.upright() for image in images]
    classes, values = class_maps(labels, options.label_kind)
    absolute = options.intensity == "absolute" or (
        options.intensity == "auto" and all(map(is_hounsfield, images))
    )
    spacings = np.array([image.spacing for image in images], float)
    pixel = np.median(spacings, axis=0)
    with threadpool_limits(1):
        cell = cell_size(labels, spacings, options.scale, whole=not scribbles)
        features = [ImageFeatures.of(image, cell, pixel, absolute) for image in images]
        if scribbles:
            prior = _from_scribbles(classes, features, values, options, progress)
        else:
            prior = coarse_prior(classes, features, values, cell, options, progress)
        prior = replace(prior, pixel=pixel, cell=cell, absolute=absolute)
        if scribbles or options.method == "gibbs":
            return replace(prior, apart=False)
        return with_classifier(prior, classes, features, options.seed)


def _marked_bones(marks: Sequence[Array], images: Sequence[Picture]) -> list[Array]:
    """Complete labels, if all the scribbles mark bones in CTs. Otherwise none."""
    found = []
    for strokes, image in zip(marks, images, strict=True):
        if not (is_ct(image) and strokes.max() > 0):
            return []
        found.append(from_strokes(image, strokes, {}).labels)
        if not look_like_bones(image, found[-1]):
            return []
    return found


def _check(labels: Sequence[Array], images: Sequence[Picture] | None, scribbles: bool) -> None:
    if not labels:
        raise InputError("there are no examples; give at least one label map")
    require_learnable(sum(each.size for each in labels))
    if {each.ndim for each in labels} not in ({2}, {3}):
        raise InputError("the label maps must be all 2-D or all 3-D")
    if not scribbles and any(each.min() < 0 for each in labels):
        raise InputError("some labels are negative; number the classes from 0, the background")
    if images is None:
        if scribbles:
            raise InputError("learning from scribbles needs their images")
        return
    if len(images) != len(labels):
        raise InputError(f"there are {len(labels)} label maps and {len(images)} images")
    if len({image.pixels.shape[len(image.shape) :] for image in images}) > 1:
        raise InputError("the images must be all grey or all in colour")
    for number, (each, image) in enumerate(zip(labels, images, strict=True), 1):
        if each.shape != image.shape:
            raise InputError(f"label map {number} is {each.shape}, but its image is {image.shape}")


def _plain(
    classes: Sequence[Array], values: Ints, options: PriorOptions, progress: Progress | None
) -> Prior:
    """The paper's model: the labels as given, at full scale, by maximum likelihood."""
    radius = options.radius or _PLAIN_RADIUS[classes[0].ndim]
    candidates = len(offsets_within(radius, classes[0].ndim))
    most = options.offsets or min(_PLAIN_OFFSETS, candidates)
    method = options.structure
    if method == "auto":
        method = "shrinking" if candidates * len(values) ** 2 <= _SHRUNK_POTENTIALS else "growth"
    field = learn_structure(
        classes, len(values), radius, most, method, seed=options.seed, progress=progress
    )
    found = frequencies(classes, field.offsets, len(values))
    measurable = max(each.size for each in classes) <= _MOST_CELLS
    sizes = size_limits(classes, len(values)) if measurable else None
    return Prior(field, np.arange(len(values)), values, found.pairs, found.labels, sizes=sizes)


def _from_scribbles(
    classes: Sequence[Array],
    features: Sequence[ImageFeatures],
    values: Ints,
    options: PriorOptions,
    progress: Progress | None,
) -> Prior:
    if sum(view.channels[..., 0].size for view in features) > _MOST_CELLS:
        raise InputError(
            f"learning from scribbles takes at most {_MOST_CELLS:,} cells in all; "
            "use fewer examples or a larger scale"
        )
    count, dimensions = len(values), classes[0].ndim
    marks = [_marked_cells(c, view.cells, count) for c, view in zip(classes, features, strict=True)]
    most = options.offsets or 2 * (3**dimensions // 2)
    offsets = spread_offsets(options.radius or _SCRIBBLE_RADIUS, dimensions, most)
    channels = [view.channels for view in features]
    pixels = np.concatenate([each.reshape(-1, each.shape[-1]) for each in channels])
    known = np.concatenate([each.ravel() for each in marks])
    # Scribbles avoid borders. If the appearance went on learning, the class with the larger
    # variance would claim the borders, and then the halo around them.
    fixed = fit_appearance(pixels, known, count, seed=options.seed).shrunk()
    field, appearance, maps = learning.learn_from_images(
        channels, marks, offsets, count, fixed=fixed, seed=options.seed, progress=progress
    )
    found = frequencies(maps, offsets, count)
    prior = Prior(field, np.arange(count), values, found.pairs, found.labels)
    return replace(prior, appearance=appearance, sizes=size_limits(maps, count))


def _marked_cells(classes: Array, cells: tuple[int, ...], count: int) -> Array:
    shares: Floats = np.stack([averaged(classes == c, cells) for c in range(count)])
    return np.where(shares.any(axis=0), shares.argmax(axis=0), -1)
