"""New specimens, scored on a model's components."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.io.files.atomic import atomic_folder, write_text
from osteoshape.io.files.reading import FilePath, guards_inputs
from osteoshape.io.files.tables import write_rows
from osteoshape.io.models.shape_models import read_shape_model
from osteoshape.io.output.shape_meshes import write_whole_bones
from osteoshape.io.output.shape_tables import Rows, projection_rows
from osteoshape.shapes.correspondence.landmarks import with_points_of
from osteoshape.shapes.correspondence.onto_model import correspond_to_model
from osteoshape.shapes.ensemble import Ensemble
from osteoshape.shapes.model import ShapeModel
from osteoshape.shapes.statistics.projection import Projection, project_ensemble
from osteoshape.workflows.record import RECORD, Record
from osteoshape.workflows.shapes.components import ComponentsResult
from osteoshape.workflows.shapes.model import ShapeModelResult
from osteoshape.workflows.shapes.specimens import (
    Covariates,
    Specimens,
    open_specimens,
    read_specimens,
)


@dataclass(frozen=True, eq=False)
class ProjectionResult:
    """What `project_specimens` returns."""

    specimens: Ensemble
    projection: Projection
    record: Record[Sequence[str]]
    uncertainty: Floats

    @property
    def scores(self) -> Floats:
        return self.projection.scores

    def rows(self) -> Rows:
        """The table of scores, with its titles first."""
        return projection_rows(self.specimens, self.projection)

    @guards_inputs
    def save(self, path: FilePath, surfaces: FilePath | None = None) -> None:
        """Write the table as CSV, its record beside it, and the whole bones into `surfaces`."""
        path = Path(path)
        with (
            atomic_folder(path.parent) as staging,
            atomic_folder(Path(surfaces), "whole bones") if surfaces else nullcontext() as meshes,
        ):
            if meshes:
                write_whole_bones(meshes, self.specimens, self.uncertainty)
            write_rows(staging / path.name, self.rows())
            write_text(staging / f"{path.stem}.{RECORD}", self.record.to_json())


@guards_inputs
def project_specimens(
    model: ShapeModel | ShapeModelResult | ComponentsResult | FilePath,
    specimens: Specimens,
    *,
    label: int | str | None = None,
    covariates: Covariates = None,
    same_pose: bool = False,
) -> ProjectionResult:
    """Align new specimens to a model and score them, as `osteoshape project` does.

    Parameters
    ----------
    model : ShapeModel or path
        A model of m points with k components. The result that holds it will do too.
    specimens : path, list of paths, ndarray of shape (n, m, d), dict of Mesh, or Ensemble
        Landmarks are matched to the model's by name, or else by order, and any that were
        excluded from it are left out. A surface has the model's mean fitted to it, and is
        mirrored if it is of the other side. What a cut bone lacks is predicted.
    label, covariates : optional
        As for `read_specimens`.
    same_pose : bool, optional
        Whether the surfaces already face the way that the model does.

    Returns
    -------
    ProjectionResult
        `scores` (n, k) are in the input's units. `projection` also has each specimen's
        `residuals`, `mahalanobis` distance and `doubts`. `specimens` has the whole shapes, and
        `uncertainty` (n, m) the RMS error to expect of each predicted point. `record` has the
        version, options and decisions, and `save(path, surfaces=None)` writes what the command
        writes.

    Examples
    --------
    A box that is 2 mm longer than the mean has each of its 8 corners moved by 1 mm.

    >>> box = np.indices((2, 2, 2)).reshape(3, -1).T
    >>> built = osteoshape.build_shape_model([box * (20, 30, length) for length in (38, 40, 42)])
    >>> projected = osteoshape.project_specimens(built, [box * (20, 30, 42) + 100])
    >>> (projected.scores**2).round(3), projected.projection.doubts
    (array([[8.]]), [''])
    >>> projected.save("scores.csv")
    """
    model = model.model if isinstance(model, ShapeModelResult | ComponentsResult) else model
    model = model if isinstance(model, ShapeModel) else read_shape_model(model)
    given = open_specimens(specimens, label)
    if not isinstance(given, Ensemble):
        given, errors = correspond_to_model(model, given, same_pose)
    else:
        given = with_points_of(model, given)
        errors = np.zeros(given.points.shape[:2])
    ensemble = read_specimens(given, covariates=covariates)
    projection = project_ensemble(model, ensemble)
    projection = replace(projection, doubts=list(map(_with_prediction, projection.doubts, errors)))
    doubts = zip(ensemble.names, projection.doubts, strict=True)
    notes = [*ensemble.notes, *(f"Doubtful: {name} {why}." for name, why in doubts if why)]
    record = Record({"label": label, "same_pose": same_pose}, notes)
    return ProjectionResult(ensemble, projection, record, errors)


def _with_prediction(doubt: str, errors: Floats) -> str:
    if not errors.any():
        return doubt
    predicted = errors[errors > 0]
    share = predicted.size / errors.size
    text = f"has {share:.0%} of its points predicted, to about {predicted.mean():.2g} mm"
    return f"{doubt}, and {text}" if doubt else text
