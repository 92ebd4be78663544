"""The three ways to a new prior: from examples, from another image, and from other priors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.gibbs.options import PriorOptions
from osteoshape.io.files.reading import FilePath, guards_inputs
from osteoshape.segmentation.labels import BACKGROUND, with_names
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.prior import Prior
from osteoshape.workflows.priors.inputs import (
    ImageLike,
    Spacing,
    check_background,
    label_array,
    naming_files,
    read_picture,
    require_no_spacing,
)
from osteoshape.workflows.priors.prior import ShapePrior, as_prior, step


@guards_inputs
def learn_prior(
    labels: FilePath | Array | Sequence[FilePath] | Sequence[Array],
    images: ImageLike | Sequence[ImageLike] | None = None,
    options: PriorOptions | None = None,
    *,
    scribbles: bool = False,
    background: int | None = None,
    spacing: Spacing = None,
    names: Mapping[str, int] | None = None,
    progress: Callable[[float, Array], None] | None = None,
) -> ShapePrior:
    """Learn shapes from label maps, and their appearance from images.

    Parameters
    ----------
    labels : path or ndarray, or a list of either
        Label maps, 2-D or 3-D, with 0 for the background. A folder stands for the maps in it.
    images : path or ndarray, or a list of either, optional
        One for each map, in the same order, or a folder whose files are paired with the maps by
        name. An array in colour has a last axis of length 3. Without images the prior is the
        paper's plain model, which segments only after `relearn_prior`.
    options : PriorOptions, optional
    scribbles : bool
        Whether the maps are only scribbles. In an array, -1 is unmarked and 0 is background.
    background : int, optional
        The value that marks background in scribbles where 0 is unmarked, as it is in a file.
    spacing : float or sequence of float, optional
        The size in mm of a pixel along each axis of the arrays; 1 by default.
    names : dict of str to int, optional
        The label value of each class name. Slicer's `.seg.nrrd` files bring their own.
    progress : callable, optional
        Receives the share that is done, and labels drawn from the prior so far.

    Returns
    -------
    ShapePrior
        See `read_prior`. Its `save(path)` writes what `osteoshape prior learn` writes.

    Examples
    --------
    >>> mask = np.hypot(*np.indices((48, 48)) % 24 - 12) < 7
    >>> image = np.random.default_rng(0).normal(mask, 0.3)
    >>> prior = osteoshape.learn_prior(mask, image, names={"disc": 1})
    >>> prior.classes
    {1: 'disc'}
    >>> prior.save("prior.npz")
    """
    from osteoshape.segmentation.learnt.training import train

    check_background(background, scribbles)
    options, given, values = options or PriorOptions(), _listed(labels), dict(names or {})
    if not all(isinstance(name, str) for name in values):
        raise InputError("`names` must give each name's label value, as in {'femur': 1}")
    if any(isinstance(each, str | PathLike) for each in given):
        require_no_spacing(spacing)
        maps, pictures, values = _read_examples(given, images, scribbles, background, values)
    else:
        maps = [label_array(each, background) for each in given]
        dimensions = maps[0].ndim if maps else 0
        pictures = [read_picture(each, dimensions, spacing)[0] for each in _listed(images)]
    with naming_files(given):
        if scribbles and not any((each == BACKGROUND).any() for each in maps):
            raise InputError("no scribble marks the background; give its value with --background")
        prior = train.learn_prior(maps, pictures or None, options, scribbles, progress)
    record = step("learn", examples=len(maps), scribbles=scribbles, **asdict(options))
    return ShapePrior.of(with_names(prior, values), record)


@guards_inputs
def relearn_prior(
    prior: Prior | FilePath, image: ImageLike, *, spacing: Spacing = None, seed: int = 0
) -> ShapePrior:
    """Learn, without labels, how a prior's shapes look in an image on which it fails.

    Parameters
    ----------
    prior : ShapePrior or path
    image : path or ndarray
        One picture, volume or DICOM series.
    spacing : float or sequence of float, optional
        The size in mm of a pixel along each axis of an array; 1 by default.
    seed : int
        Decides every random choice.

    Returns
    -------
    ShapePrior
        The same shapes with a new appearance. If the image is only a negative of the examples,
        the appearance is kept and `negative` is set instead.

    Raises
    ------
    InputError
        If the prior already passes the checks on this image, or the new prior does not.

    Examples
    --------
    >>> mask = np.hypot(*np.indices((48, 48)) % 24 - 12) < 7
    >>> image = np.random.default_rng(0).normal(mask, 0.3)
    >>> osteoshape.relearn_prior(osteoshape.learn_prior(mask, image), -image).negative
    True
    """
    from osteoshape.segmentation.learnt.training.relearn import relearn_appearance

    prior, seed = as_prior(prior), PriorOptions(seed=seed).seed
    picture, _ = read_picture(image, prior.field.dimensions, spacing)
    with naming_files([image]):
        return ShapePrior.of(relearn_appearance(prior, picture, seed), step("relearn", seed=seed))


@guards_inputs
def combine_priors(priors: Sequence[Prior | FilePath]) -> ShapePrior:
    """Join the priors of several classes into one, for images that hold them all.

    Parameters
    ----------
    priors : list of ShapePrior or path
        Two or more, learnt in the same way, at one pixel size and working scale.

    Returns
    -------
    ShapePrior
        The classes keep their label values if these differ, and are otherwise numbered in order.

    Examples
    --------
    >>> mask = np.hypot(*np.indices((48, 48)) % 24 - 12) < 7
    >>> image = np.random.default_rng(0).normal(mask, 0.3)
    >>> bright = osteoshape.learn_prior(mask, image, names={"bright": 1})
    >>> dark = osteoshape.learn_prior(mask, -image, names={"dark": 1})
    >>> osteoshape.combine_priors([bright, dark]).classes
    {1: 'bright', 2: 'dark'}
    """
    from osteoshape.segmentation.learnt import combine

    given = _listed(priors)
    models = [as_prior(each) for each in given]
    with naming_files(given):
        joined = combine.combine_priors(models)
    later = [record for model in models[1:] for record in model.history]
    return ShapePrior.of(joined, *later, step("combine", priors=len(models)))


def _listed(given: object) -> list[Any]:
    if isinstance(given, str | PathLike | np.ndarray | Picture | Prior):
        return [given]
    return list(given or [])  # type: ignore[call-overload,no-any-return]


def _read_examples(
    labels: list[Any], images: Any, scribbles: bool, background: int | None, values: dict[str, int]
) -> tuple[list[Array], list[Picture], dict[str, int]]:
    from osteoshape.io.images.label_rasters import LabelReader, images_of, list_images

    if not all(isinstance(each, str | PathLike) for each in labels + _listed(images)):
        raise InputError("files and arrays are mixed; give all the examples as one or the other")
    files, reader = list_images([*map(Path, labels)]), LabelReader(values)
    if isinstance(images, str | PathLike):
        sources = images_of(files, Path(images))
    elif (sources := [*map(Path, _listed(images))]) and len(sources) != len(files):
        raise InputError(f"there are {len(files)} label maps and {len(sources)} images")
    return *reader.examples(files, sources, scribbles, background), reader.values
