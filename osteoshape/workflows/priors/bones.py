"""Bones in a CT with no prior: from strokes, or from another program's labels."""

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.io.files.reading import FilePath, guards_inputs
from osteoshape.segmentation.labels import BACKGROUND, distinct
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.prior import Segmentation
from osteoshape.workflows.priors.inputs import (
    ImageLike,
    Spacing,
    check_background,
    label_array,
    naming_files,
    read_picture,
)
from osteoshape.workflows.priors.prior import step
from osteoshape.workflows.priors.segmenting import LabelledImage


@guards_inputs
def segment_bones(
    ct: ImageLike,
    scribbles: FilePath | Array,
    *,
    background: int | None = None,
    spacing: Spacing = None,
    names: Mapping[str, int] | None = None,
) -> LabelledImage:
    """Segment the bones that strokes or single clicks mark in a CT. Nothing is learnt.

    Parameters
    ----------
    ct : path or ndarray
        A volume or a DICOM series, in Hounsfield units.
    scribbles : path or ndarray
        A label in each bone that is wanted, and background in any other that touches one.
        In an array, -1 is unmarked and 0 is background.
    background : int, optional
        The value that marks background in scribbles where 0 is unmarked, as it is in a file.
    spacing : float or sequence of float, optional
        The size in mm of a voxel along each axis of an array; 1 by default.
    names : dict of str to int, optional
        The label value of each bone's name. Slicer's `.seg.nrrd` files bring their own.
        A femur, tibia, patella or fibula is corrected with the shipped shape model.

    Returns
    -------
    LabelledImage
        It has `labels`, `doubts` and `save`, as the result of `segment` has, and the bones' names
        in `classes`. The `uncertainty` is 50 where the doubts and `notes` point, and elsewhere 0.

    Examples
    --------
    >>> radii = np.linalg.norm(np.indices((32, 32, 32)) - 16, axis=0)
    >>> ct = np.select([radii < 9, radii < 11], [100, 1200], -20)
    >>> found = osteoshape.segment_bones(ct, np.where(radii == 0, 1, -1))
    >>> print(np.mean(found.labels == (radii < 11)) > 0.98, found.doubts)
    True ()
    """
    from osteoshape.segmentation.bones import from_strokes

    check_background(background, scribbles=True)
    return _run(from_strokes, ct, scribbles, background, spacing, names, are_scribbles=True)


@guards_inputs
def finish_bones(
    ct: ImageLike,
    labels: FilePath | Array,
    *,
    spacing: Spacing = None,
    names: Mapping[str, int] | None = None,
) -> LabelledImage:
    """Make rough labels into solid bones whose borders lie on the cortex's outer edge.

    Parameters
    ----------
    ct, spacing, names
        As in `segment_bones`.
    labels : path or ndarray
        A label map of bones, with 0 for the background, such as a threshold's or another program's.
        A file may have coarser voxels than the CT.

    Returns
    -------
    LabelledImage
        As from `segment_bones`.

    Examples
    --------
    >>> radii = np.linalg.norm(np.indices((32, 32, 32)) - 16, axis=0)
    >>> ct = np.select([radii < 9, radii < 11], [100, 1200], -20)
    >>> print(osteoshape.finish_bones(ct, ct > 300).labels[16, 16, 16])
    1
    """
    from osteoshape.segmentation.bones import from_rough_labels

    return _run(from_rough_labels, ct, labels, None, spacing, names, are_scribbles=False)


def _run(
    method: Callable[[Picture, Array, Mapping[int, str]], Segmentation],
    ct: ImageLike,
    labels: FilePath | Array,
    background: int | None,
    spacing: Spacing,
    names: Mapping[str, int] | None,
    are_scribbles: bool,
) -> LabelledImage:
    picture, raster = read_picture(ct, 3, spacing)
    values = dict(names or {})
    if isinstance(labels, str | PathLike):
        from osteoshape.io.images.label_rasters import LabelReader

        reader, path = LabelReader(values), Path(labels)
        given = (
            reader.scribbles(path, raster, background)
            if are_scribbles
            else reader.labels(path, raster)
        )
        values = reader.values
    else:
        given = label_array(labels, background)
    if len(set(values.values())) < len(values):
        raise InputError("two names have the same label value")
    named = {value: name for name, value in values.items()}
    with naming_files([ct]):
        found = method(picture, given, named)
    bones = [int(value) for value in distinct(given) if value > BACKGROUND]
    return LabelledImage(
        *(found.labels, found.uncertainty, found.doubts, found.mirrored),
        notes=found.notes,
        record=step("bones" if are_scribbles else "finish", names=values, doubts=found.doubts),
        classes={value: named.get(value, str(value)) for value in bones},
        image=picture,
        source=Path(ct) if isinstance(ct, str | PathLike) else None,
        raster=raster,
    )
