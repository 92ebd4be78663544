"""A shape model that keeps size, for tracking without a CT."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from osteoshape.errors import InputError
from osteoshape.io.files.atomic import atomic_folder, write_text
from osteoshape.io.files.reading import FilePath, guards_inputs
from osteoshape.io.files.tables import write_rows
from osteoshape.io.meshes.specimens import read_surfaces
from osteoshape.io.models.shape_models import write_shape_model
from osteoshape.io.output.shape_meshes import write_model_meshes
from osteoshape.io.output.shape_tables import covariate_rows, fit_rows
from osteoshape.shapes.ensemble import Ensemble
from osteoshape.shapes.model import ShapeModel
from osteoshape.shapes.options import CorrespondenceOptions
from osteoshape.shapes.procrustes import align, mean_on_first
from osteoshape.shapes.screening import require_own_sizes, screen
from osteoshape.shapes.statistics.pca import principal_model
from osteoshape.shapes.statistics.quality import ModelQuality, model_quality
from osteoshape.workflows.record import RECORD, Record
from osteoshape.workflows.shapes.specimens import Progress, Specimens, as_paths, read_specimens


@dataclass(frozen=True, eq=False)
class ShapeModelResult:
    """What `build_shape_model` returns."""

    model: ShapeModel
    aligned: Ensemble
    quality: ModelQuality
    record: Record[Sequence[str]]
    specimens: Ensemble

    @guards_inputs
    def save(self, path: FilePath, surfaces: FilePath | None = None) -> None:
        """Write the model as `.npz`, its record and fits beside it, and meshes into `surfaces`."""
        from osteoshape.report.components.fits import fits_page

        path, fits = model_path(path), self.specimens.fits
        with (
            atomic_folder(path.parent) as staging,
            atomic_folder(Path(surfaces), "surfaces") if surfaces else nullcontext() as meshes,
        ):
            write_shape_model(staging / path.name, self.model)
            write_text(staging / f"{path.stem}.{RECORD}", self.record.to_json())
            if fits:
                write_rows(staging / f"{path.stem}.fits.csv", fit_rows(fits))
                write_text(staging / f"{path.stem}.fits.html", fits_page(fits, path.name))
            if any(fit.bone for fit in fits):
                write_rows(staging / f"{path.stem}.poses.csv", covariate_rows(self.specimens))
            if meshes:
                write_model_meshes(meshes, self.model, self.specimens)


@guards_inputs
def build_shape_model(
    specimens: Specimens,
    correspondence: CorrespondenceOptions = CorrespondenceOptions(),
    *,
    label: int | str | None = None,
    bones: Sequence[str] = (),
    progress: Progress = None,
) -> ShapeModelResult:
    """Build a PCA model that keeps size, as `osteoshape model` does.

    Parameters
    ----------
    specimens : path, list of paths, dict of Mesh, ndarray of shape (n, m, d), or Ensemble
        Meshes or label maps of one bone in mm, folders of them, or points that correspond.
    correspondence, label, bones, progress : optional
        As for `read_specimens`.

    Returns
    -------
    ShapeModelResult
        `model` is a `ShapeModel` that lies where the first specimen does. `aligned` has the
        specimens laid on it, and `specimens` has them where they lay, with their `fits`.
        `quality` has the curves of compactness, generalisation and specificity, and `record` the
        version, options and decisions. `save(path, surfaces=None)` writes what the command writes.

    Examples
    --------
    >>> box = np.indices((2, 2, 2)).reshape(3, -1).T
    >>> boxes = [box * (20, 30, length) for length in (38, 40, 42)]
    >>> built = osteoshape.build_shape_model(boxes)
    >>> built.model.components.shape, np.ptp(built.model.mean, axis=0).round()
    ((1, 8, 3), array([20., 30., 40.]))
    >>> built.save("box.npz")
    """
    if paths := as_paths(specimens):  # Any landmarks that lie beside the meshes are ignored.
        specimens = read_surfaces(paths, label)
    ensemble = screen(read_specimens(specimens, correspondence, bones=bones, progress=progress))
    require_own_sizes(ensemble)
    aligned = align(ensemble.points, mean_on_first(ensemble.points), scale=False)
    model, quality = principal_model(aligned, ensemble.faces, ensemble.side), model_quality(aligned)
    model = replace(
        model, point_names=ensemble.point_names, excluded_points=ensemble.excluded_points
    )
    options = (
        {"label": label, "bones": bones, **asdict(correspondence)}
        if isinstance(specimens, Mapping)
        else {}
    )
    record = Record(options, [*ensemble.notes, *quality.notes])
    return ShapeModelResult(model, replace(ensemble, points=aligned), quality, record, ensemble)


def model_path(path: FilePath) -> Path:
    if Path(path).suffix.lower() != ".npz" or Path(path).is_dir():
        raise InputError(f"{path}: the model must be a file whose name ends in .npz")
    return Path(path)
