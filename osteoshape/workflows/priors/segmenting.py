"""Segmenting one image, or a folder of them."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from osteoshape.arrays import Array
from osteoshape.errors import InputError, memory_message
from osteoshape.gibbs.options import SegmentOptions
from osteoshape.io.files.atomic import (
    atomic_file,
    atomic_folder,
    outdate_result,
    require_replaceable,
)
from osteoshape.io.files.ledger import OUTDATED, files_in
from osteoshape.io.files.reading import FilePath, guards_inputs, is_input
from osteoshape.segmentation.knee.prior import KneePrior
from osteoshape.segmentation.labels import class_names
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.prior import Prior, Segmentation
from osteoshape.workflows.priors.inputs import (
    ImageLike,
    Spacing,
    check_background,
    label_array,
    naming_files,
    read_picture,
)
from osteoshape.workflows.priors.prior import as_any_prior, step

if TYPE_CHECKING:
    from osteoshape.io.images.rasters import Raster

SUMMARY = "summary.csv"
_KIND = "segment"


@dataclass(frozen=True, eq=False)
class LabelledImage(Segmentation):
    """A result that can be saved. `source` and `raster` are the image's path and grid, if any."""

    record: str
    classes: dict[int, str]
    image: Picture = field(repr=False)
    source: Path | None
    raster: "Raster | None" = field(repr=False)

    @guards_inputs
    def save(
        self,
        labels: FilePath,
        *,
        uncertainty: FilePath | None = None,
        picture: FilePath | None = None,
    ) -> None:
        """Write the label map and, if asked, the uncertainty and a PNG picture of the result."""
        from osteoshape.io.images.label_names import write_labels
        from osteoshape.io.images.rasters import Raster, write_raster

        grid = self.raster or Raster.of(self.labels, self.image.spacing)
        check_outputs(labels, uncertainty, picture, grid.placed)
        with atomic_file(Path(labels)) as staged:
            write_labels(staged, grid, self.labels, self.classes, self.record)
            if uncertainty:
                write_raster(Path(uncertainty), grid.holding(self.uncertainty), self.record)
            if picture:
                self._draw(Path(picture))

    def _draw(self, path: Path) -> None:
        from osteoshape.io.files.folders import is_dicom
        from osteoshape.report.segmentation import draw_segmentation

        name = ""
        if self.source:  # DICOM is often named after the patient, so its name is left out.
            name = "DICOM series" if is_dicom(self.source) else self.source.name
        with atomic_file(path) as staged:
            draw_segmentation(staged, name, self.image, self, self.classes)


@dataclass(frozen=True, eq=False)
class SegmentedImage(LabelledImage):
    """What `segment` returns."""

    options: SegmentOptions
    prior: Prior | KneePrior = field(repr=False)


class ImageOutcome(NamedTuple):
    """A row of `summary.csv`. The status is "segmented", "doubtful" or "failed"."""

    image: str
    status: str
    remark: str


@guards_inputs
def segment(
    prior: Prior | KneePrior | FilePath,
    image: ImageLike,
    options: SegmentOptions | None = None,
    *,
    scribbles: FilePath | Array | None = None,
    background: int | None = None,
    spacing: Spacing = None,
) -> SegmentedImage:
    """Give each pixel of an image its likeliest class under a shape prior.

    Parameters
    ----------
    prior : ShapePrior or path
        "shipped:knee" labels the femur 1, tibia 2, patella 3 and fibula 4 in a CT of knees.
    image : path or ndarray
        A picture, a volume or a DICOM series. An array in colour has a last axis of length 3.
        The axes of a 3-D array run superior, posterior and left, as in an axial scan.
    options : SegmentOptions, optional
    scribbles : path or ndarray, optional
        Labels that the result obeys. In an array, -1 is unmarked and 0 is background.
    background : int, optional
        The value that marks background in scribbles where 0 is unmarked, as it is in a file.
    spacing : float or sequence of float, optional
        The size in mm of a pixel along each axis of an array; 1 by default.

    Returns
    -------
    SegmentedImage
        `labels` and `uncertainty` have the image's shape. The uncertainty is the chance in per
        cent that a label is wrong. `doubts` lists the reasons not to trust the result, and
        `mirrored` says whether the other side was found. The checks miss some failures.
        `notes` name a bone that is barely in the scan, or a joint space that it cannot show.
        With the knee prior, each of `knees` has a `side`, and its own `labels` in a `box`.
        `save(labels, uncertainty=None, picture=None)` writes what the command writes.

    Examples
    --------
    >>> mask = np.hypot(*np.indices((48, 48)) % 24 - 12) < 7
    >>> example, image = np.random.default_rng(0).normal([mask, mask], 0.3)
    >>> found = osteoshape.segment(osteoshape.learn_prior(mask, example), image)
    >>> print(np.mean(found.labels == mask) > 0.95, found.doubts)
    True ()
    >>> found.save("labels.png", uncertainty="uncertainty.png")
    """
    check_background(background, scribbles is not None)
    prior, options = as_any_prior(prior), options or SegmentOptions()
    picture, raster = read_picture(image, dimensions(prior), spacing)
    if isinstance(scribbles, str | PathLike):
        from osteoshape.io.images.label_rasters import LabelReader

        reader = LabelReader({name: value for value, name in class_names(prior).items()})
        scribbles = reader.scribbles(Path(scribbles), raster, background)
    elif scribbles is not None:
        scribbles = label_array(scribbles, background)
    with naming_files([image]):
        found = _segmented(prior, picture, options, scribbles)
    sides = {"knees": [knee.side for knee in found.knees]} if found.knees else {}
    said = {"doubts": found.doubts, "notes": found.notes, "mirrored": found.mirrored}
    record = step("segment", **asdict(options), **said, **sides)
    source = Path(image) if isinstance(image, str | PathLike) else None
    parts = found.labels, found.uncertainty, found.doubts, found.mirrored
    return SegmentedImage(
        *parts,
        record,
        class_names(prior),
        picture,
        source,
        raster,
        options,
        prior,
        knees=found.knees,
        notes=found.notes,
    )


def dimensions(prior: Prior | KneePrior) -> int:
    return 3 if isinstance(prior, KneePrior) else prior.field.dimensions


def _segmented(
    prior: Prior | KneePrior, image: Picture, options: SegmentOptions, scribbles: Array | None
) -> Segmentation:
    if isinstance(prior, KneePrior):
        from osteoshape.segmentation.knee.segment import segment_knees

        return segment_knees(image, scribbles)
    from osteoshape.segmentation.learnt import segment as method

    return method.segment(prior, image, options, scribbles)


@guards_inputs
def segment_folder(
    prior: Prior | KneePrior | FilePath,
    images: FilePath,
    output: FilePath,
    options: SegmentOptions | None = None,
    *,
    scribbles: FilePath | None = None,
    background: int | None = None,
    uncertainty: FilePath | None = None,
    picture: FilePath | None = None,
    progress: Callable[[ImageOutcome], None] | None = None,
) -> list[ImageOutcome]:
    """Segment each image in a folder. An image that fails does not stop the others.

    Parameters
    ----------
    prior, options, background
        As in `segment`.
    images : path
        A folder of pictures, volumes or DICOM series.
    output : path
        The folder for `summary.csv` and the label maps, each written as soon as it is done.
        An earlier run's results that this one does not make again move to `outdated` inside it.
    scribbles, uncertainty, picture : path, optional
        The folders to read scribbles from and to write to. Files are named after their images.
    progress : callable, optional
        Receives each image's outcome.

    Returns
    -------
    list of ImageOutcome
        Each `image`'s name, its `status` ("segmented", "doubtful" or "failed") and a `remark`.

    Examples
    --------
    >>> import os, tifffile
    >>> mask = np.hypot(*np.indices((48, 48)) % 24 - 12) < 7
    >>> example, image = np.random.default_rng(0).normal([mask, mask], 0.3)
    >>> os.mkdir("images")
    >>> tifffile.imwrite("images/a.tif", image)
    >>> osteoshape.segment_folder(osteoshape.learn_prior(mask, example), "images", "labels")
    [ImageOutcome(image='a.tif', status='segmented', remark='')]
    """
    from osteoshape.io.images.label_rasters import lossless_name, stem

    check_background(background, scribbles is not None)
    prior, marks = as_any_prior(prior), _scribbles_by_image(Path(images), scribbles)
    outputs = {
        image: (
            Path(output, lossless_name(image)),
            Path(uncertainty, lossless_name(image)) if uncertainty else None,
            Path(picture, f"{stem(image)}.png") if picture else None,
        )
        for image in marks
    }
    results = _ResultFolders(Path(output), uncertainty, picture)
    _require_distinct(path for paths in outputs.values() for path in paths)
    for image, paths in outputs.items():
        try:
            value = background if marks[image] else None
            found = segment(prior, image, options, scribbles=marks[image], background=value)
            results.add(found, paths)
            status, remark = "doubtful" if found.doubts else "segmented", found.remark
            del found  # Two scans at once might not fit in memory.
        except (InputError, MemoryError) as error:
            results.withdraw(paths)
            status, remark = "failed", memory_message(error) or str(error)
        results.summarise(ImageOutcome(image.name, status, remark))
        if progress:
            progress(results.outcomes[-1])
    results.report_outdated()
    return results.outcomes


class _ResultFolders:
    """The folders of a run. An earlier run's files all leave them before a new one arrives."""

    def __init__(self, output: Path, *others: FilePath | None) -> None:
        self.outcomes: list[ImageOutcome] = []
        self._output = output
        self._folders = [output, *map(Path, filter(None, others))]
        self._begun = False
        for folder in filter(is_input, self._folders):
            require_replaceable(folder)
        require_replaceable(output / SUMMARY)
        for folder in self._folders:
            with atomic_folder(folder):
                pass  # It can be written to.

    def add(self, found: SegmentedImage, paths: Sequence[Path | None]) -> None:
        with ExitStack() as stack:
            labels, uncertainty, picture = (
                path and stack.enter_context(self._adding_to(path.parent)) / path.name
                for path in paths
            )
            assert labels
            found.save(labels, uncertainty=uncertainty, picture=picture)
            self._begin()

    def withdraw(self, paths: Sequence[Path | None]) -> None:
        """No file keeps the name of a failed image's result, whoever wrote it."""
        self._begin()
        for path in filter(None, paths):
            with suppress(InputError):  # It is held open, and the remark on the image says so.
                outdate_result(path.parent, names=[path.name])

    def summarise(self, outcome: ImageOutcome) -> None:
        from osteoshape.io.files.tables import write_rows

        self.outcomes.append(outcome)
        with self._adding_to(self._output) as staging:
            write_rows(staging / SUMMARY, [ImageOutcome._fields, *self.outcomes])

    def report_outdated(self) -> None:
        for folder in dict.fromkeys(self._folders):
            if files_in(folder / OUTDATED):
                logging.getLogger(__name__).warning(
                    "Earlier results that this run did not make again are in %s.", folder / OUTDATED
                )

    def _begin(self) -> None:
        for folder in () if self._begun else self._folders:
            outdate_result(folder, _KIND)
        self._begun = True

    @staticmethod
    def _adding_to(folder: Path) -> AbstractContextManager[Path]:
        return atomic_folder(folder, _KIND, adding=True)


def check_outputs(
    labels: FilePath, uncertainty: FilePath | None, picture: FilePath | None, placed: bool
) -> None:
    """Refuse names that would lose a result. A result that is `placed` has a grid to keep."""
    from osteoshape.io.images.rasters import require_writable

    for path in filter(None, (labels, uncertainty)):
        require_writable(Path(path), placed)
    if picture and Path(picture).suffix.lower() != ".png":
        raise InputError(f"{picture}: the picture's name must end in .png")
    _require_distinct((labels, uncertainty, picture))
    for path in filter(None, (labels, uncertainty, picture)):
        require_replaceable(Path(path))


def _require_distinct(outputs: Iterable[FilePath | None]) -> None:
    for path, count in Counter(Path(each).resolve() for each in outputs if each).items():
        if count > 1:
            raise InputError(f"{path}: two results would get this name; rename one of them")


def _scribbles_by_image(folder: Path, scribbles: FilePath | None) -> dict[Path, Path | None]:
    from osteoshape.io.images.label_rasters import by_stem, list_images, stem

    marks, images = by_stem(Path(scribbles)) if scribbles else {}, list_images([folder])
    if unmatched := marks.keys() - {stem(image).casefold() for image in images}:
        raise InputError(f"{marks[min(unmatched)][0]}: {folder} has no image of this name")
    if twins := [files for files in marks.values() if len(files) > 1]:
        raise InputError(f"{twins[0][0]}: {twins[0][1].name} marks the same image; remove one")
    return {image: marks.get(stem(image).casefold(), [None])[0] for image in images}
