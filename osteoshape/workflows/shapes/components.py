"""The components of an ensemble's shape, with their tests, tables and report."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from osteoshape.arrays import Floats, Ints
from osteoshape.errors import InputError
from osteoshape.io.files.atomic import atomic_folder, write_text
from osteoshape.io.files.reading import FilePath, guards_inputs, naming
from osteoshape.io.files.tables import csv_text
from osteoshape.io.landmarks import read_ensemble, read_links
from osteoshape.io.landmarks.regions import read_regions
from osteoshape.io.meshes.reader import read_mesh
from osteoshape.io.models.shape_models import write_shape_model
from osteoshape.io.output.shape_meshes import effects_vtp, write_model_meshes
from osteoshape.io.output.shape_tables import component_rows, difference_rows, fit_rows, score_rows
from osteoshape.shapes.correspondence.landmarks import with_points_of
from osteoshape.shapes.ensemble import Ensemble
from osteoshape.shapes.model import ShapeModel
from osteoshape.shapes.options import (
    DEFAULT_POLICY,
    AnalysisOptions,
    ComponentOptions,
    CorrespondenceOptions,
    DesignOptions,
    Method,
    Policy,
)
from osteoshape.shapes.screening import screen
from osteoshape.shapes.screening.repair import kept_points
from osteoshape.shapes.statistics.design import check_design
from osteoshape.shapes.thin_plate import LandmarkedMesh, landmarked_mesh
from osteoshape.workflows.record import RECORD, Record
from osteoshape.workflows.shapes.specimens import (
    Covariates,
    Progress,
    Specimens,
    as_paths,
    open_specimens,
    read_specimens,
    without_points,
)

if TYPE_CHECKING:
    from osteoshape.shapes.analysis import Analysis


@dataclass(frozen=True, eq=False)
class ComponentsResult:
    """What `find_components` returns."""

    analysis: "Analysis"
    record: Record[Sequence[str]]
    title: str
    warp: LandmarkedMesh | None
    specimens: Ensemble

    @property
    def model(self) -> ShapeModel:
        return self.analysis.model

    @property
    def scores(self) -> Floats:
        return self.analysis.decomposition.scores

    @property
    def locality(self) -> Floats:
        return self.analysis.decomposition.locality

    def texts(self) -> dict[str, str]:
        """The tables, the maps, the report and the record, by the names of their files."""
        from osteoshape.report.components.page import components_page

        texts = {}
        if fits := self.specimens.fits:
            texts["fits.csv"] = csv_text(fit_rows(fits))
        if maps := self.analysis.maps:
            texts["effects.vtp"] = effects_vtp(self.model, maps)
        return texts | {
            "scores.csv": csv_text(score_rows(self.analysis)),
            "components.csv": csv_text(component_rows(self.analysis)),
            # It is written even when empty, so an earlier run's tests cannot pass for this one's.
            "group_tests.csv": csv_text(difference_rows(self.analysis.columns)),
            "report.html": components_page(self.analysis, self.title, self.warp),
            RECORD: self.record.to_json(),
        }

    @guards_inputs
    def save(self, folder: FilePath, surfaces: FilePath | None = None) -> None:
        """Write the model, the tables, the report and the record, and meshes into `surfaces`."""
        if surfaces:
            save_meshes(Path(surfaces), self.model, self.specimens)
        write_components(Path(folder), self.model, self.texts())


def save_meshes(folder: Path, model: ShapeModel, specimens: Ensemble) -> None:
    with atomic_folder(folder, "surfaces") as staging:
        write_model_meshes(staging, model, specimens)


def write_components(folder: Path, model: ShapeModel, texts: dict[str, str]) -> None:
    """The panel calls this too, with the texts that it has kept in the scene."""
    with atomic_folder(folder, "components") as staging:
        write_shape_model(staging / "model.npz", model)
        for name, text in texts.items():
            write_text(staging / Path(name).name, text)


@guards_inputs
def find_components(
    specimens: Specimens,
    options: ComponentOptions = ComponentOptions(),
    *,
    covariates: Covariates = None,
    group: str | None = None,
    test: Sequence[str] = (),
    adjust: Sequence[str] = (),
    paired: str | None = None,
    missing: Policy = DEFAULT_POLICY,
    links: FilePath | None = None,
    regions: FilePath | Ints | None = None,
    warp: tuple[FilePath, FilePath] | None = None,
    permutations: int = AnalysisOptions.permutations,
    compare: Sequence[Method] = AnalysisOptions.compare,
    correspondence: CorrespondenceOptions = CorrespondenceOptions(),
    label: int | str | None = None,
    bones: Sequence[str] = (),
    title: str | None = None,
    progress: Progress = None,
) -> ComponentsResult:
    """Screen and align specimens and find their components, as `osteoshape components` does.

    Parameters
    ----------
    specimens, covariates, correspondence, label, bones, progress
        As for `read_specimens`: n specimens of m points in d dimensions.
    options : ComponentOptions, optional
        The method, which is Localized Components Analysis by default, and its settings.
    group : str, optional
        The covariate whose groups are compared by permutation tests.
    test : list of str, optional
        More covariates to test, each with the others held equal. Numbers count as a measurement.
        "size" is the logarithm of centroid size, and "side" is read from the names.
    adjust : list of str, optional
        Covariates that are held equal, and not tested.
    paired : str, optional
        The covariate that says which individual each specimen is from. By default, names that
        differ only in their side are of one individual.
    missing : {"refuse", "estimate", "exclude-specimens", "exclude-points", "keep"}, optional
        What to do about missing or faulty landmarks.
    links : path, optional
        A wireframe, as a table with two neighbouring points on each row.
    regions : path or ndarray of shape (m,), optional
        A table of points and their regions, or the number of each point's region.
    warp : (path, path), optional
        A mesh and its landmarks. The report then draws the components on that mesh.
    permutations : int, optional
        How many relabellings each group test draws.
    compare : list of str, optional
        The methods whose reconstruction errors the report also draws.
    title : str, optional
        The report's heading.

    Returns
    -------
    ComponentsResult
        `model` is a `ShapeModel` with k components. `scores` (n, k) are in the input's units,
        and `locality` (k,) is 1 for a strictly local component. `analysis` has the rest, such
        as each tested column's tests (`columns`; `tests` is the first) and its `maps`.
        `record` has the version, options and decisions, and
        `save(folder, surfaces=None)` writes what the command writes.

    Examples
    --------
    These ellipses differ only in a bump at point 5.

    >>> angles = np.arange(40) * np.pi / 20
    >>> ellipse = np.column_stack([30 * np.cos(angles), 20 * np.sin(angles)])
    >>> bump = np.exp(-((np.arange(40)[:, None] - 5) ** 2) / 4)
    >>> shapes = [ellipse * (1 + height * bump) for height in np.linspace(0, 0.1, 8)]
    >>> options = osteoshape.ComponentOptions(method="oblique", count=1, outline="closed")
    >>> found = osteoshape.find_components(shapes, options, compare=["pca"])
    >>> int(np.linalg.norm(found.model.components[0], axis=1).argmax()), found.locality.round(2)
    (5, array([1.]))
    >>> found.save("results")
    """
    from osteoshape.shapes.analysis import analyse  # It loads Numba and scikit-learn.

    extras = AnalysisOptions(permutations, compare)
    opened = open_specimens(specimens, label, bones)
    is_surface = not isinstance(opened, Ensemble) or opened.faces is not None
    if is_surface and (options.outline or links or warp):
        raise InputError(
            "the specimens are surfaces, and outline, links and warp are for landmarks; "
            "leave those options out"
        )
    design = DesignOptions(group, test, adjust, paired)
    if design.tested:  # A mistake in the columns should not wait for the correspondence.
        check_design(without_points(opened, covariates), design)
    given = read_specimens(opened, correspondence, covariates=covariates, progress=progress)
    if links:
        given = read_links(Path(links), given)
    ensemble = screen(given, missing)
    parts = None if regions is None else _regions(regions, given, ensemble)
    mesh = _mesh_to_warp(Path(warp[0]), Path(warp[1]), ensemble) if warp else None
    analysis = analyse(ensemble, options, design, parts, extras)
    settings = asdict(options) | asdict(extras) | asdict(design) | {"missing": missing}
    settings["regions"] = None if parts is None else len(np.unique(parts))
    if not isinstance(opened, Ensemble):
        settings |= {"label": label, "bones": bones, **asdict(correspondence)}
    record = Record(settings, [*analysis.choices(), *analysis.notes, *analysis.comparison.notes])
    return ComponentsResult(analysis, record, title or _title(as_paths(specimens)), mesh, ensemble)


def _regions(regions: FilePath | Ints, given: Ensemble, screened: Ensemble) -> Ints:
    if isinstance(regions, str | PathLike):
        return read_regions(Path(regions), screened)
    if np.shape(regions) != ((count := given.points.shape[1]),):
        raise InputError(f"the regions must have one number for each of the {count} points")
    return np.asarray(regions)[kept_points(given, screened)]


def _mesh_to_warp(mesh: Path, landmarks: Path, screened: Ensemble) -> LandmarkedMesh:
    with naming(landmarks):
        points, *others = with_points_of(screened, read_ensemble([landmarks])).points
        if others:
            raise InputError("the landmarks of the mesh to warp must be one specimen's")
        return landmarked_mesh(read_mesh(mesh), points, screened.points[0])


def _title(paths: list[Path]) -> str:
    if not paths:
        return "Shape components"
    first = paths[0].resolve()
    return f"Shape components of {first.name if len(paths) == 1 else first.parent.name}"
