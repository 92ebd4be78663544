"""Drawing labels from a prior alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from osteoshape.arrays import Array, Floats
from osteoshape.gibbs.options import PriorOptions
from osteoshape.io.files.reading import FilePath, guards_inputs
from osteoshape.segmentation.labels import class_names, sample_caption, sample_shape
from osteoshape.segmentation.prior import Prior
from osteoshape.workflows.priors.prior import as_prior, step


@dataclass(frozen=True, eq=False)
class PriorSample:
    """What `sample_prior` returns."""

    labels: Array
    spacing: Floats | None
    caption: str
    record: str
    classes: dict[int, str]

    @guards_inputs
    def save(self, path: FilePath) -> None:
        """Write the label map, in the format that the path's suffix names."""
        from osteoshape.io.images.label_names import write_labels
        from osteoshape.io.images.rasters import Raster

        grid = Raster.of(self.labels, self.spacing)
        write_labels(Path(path), grid, self.labels, self.classes, self.record)


@guards_inputs
def sample_prior(
    prior: Prior | FilePath, shape: Sequence[int] | None = None, *, seed: int = 0
) -> PriorSample:
    """Draw labels from a prior alone, to see what it has learnt.

    Parameters
    ----------
    prior : ShapePrior or path
    shape : sequence of int, optional
        The array's shape, in cells. By default it is (128, 128) or (32, 32, 32).
    seed : int
        Decides every random choice.

    Returns
    -------
    PriorSample
        `labels` has one label value for each cell, and `spacing` is a cell's size in mm.
        `caption` says whether this is an exact sample. `save(path)` writes the label map.

    Examples
    --------
    >>> mask = np.hypot(*np.indices((48, 48)) % 24 - 12) < 7
    >>> prior = osteoshape.learn_prior(mask, np.random.default_rng(0).normal(mask, 0.3))
    >>> sample = osteoshape.sample_prior(prior, (40, 60))
    >>> sample.labels.shape
    (40, 60)
    >>> sample.save("sample.png")
    """
    from osteoshape.segmentation.learnt import sample

    prior, seed = as_prior(prior), PriorOptions(seed=seed).seed
    labels = sample.sample_prior(prior, sample_shape(prior) if shape is None else shape, seed)
    record = step("sample", seed=seed)
    return PriorSample(labels, prior.cell, sample_caption(prior), record, class_names(prior))
