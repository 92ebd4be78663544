"""A model's mean and modes, its specimens and its maps, as meshes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkPolyData
from vtkmodules.vtkFiltersGeneral import vtkVertexGlyphFilter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

from osteoshape.arrays import Floats, Ints
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.polydata import run_filter, to_polydata
from osteoshape.geometry.rigid import transform_points
from osteoshape.io.files.atomic import write_text
from osteoshape.io.files.tables import write_rows
from osteoshape.io.meshes.writer import file_stems, write_ply
from osteoshape.shapes.ensemble import Ensemble
from osteoshape.shapes.model import ShapeModel
from osteoshape.shapes.procrustes import similarity_onto
from osteoshape.shapes.statistics.effect_maps import EffectMap

_MOST_MODES = 20
_DEVIATIONS = {"minus": -3, "plus": 3}


def write_model_meshes(folder: Path, model: ShapeModel, specimens: Ensemble) -> None:
    """`specimens` are not aligned. Only they lie in `folder` itself, so it can be read back."""
    faces = _faces(specimens)
    shapes = {"model/mean": model.mean}
    for index, component in enumerate(model.components[:_MOST_MODES]):
        step = component * np.sqrt(model.covariance[index, index])
        for word, times in _DEVIATIONS.items():
            shapes[f"model/component_{index + 1}_{word}_{abs(times)}sd"] = model.mean + times * step
    (folder / "model").mkdir(exist_ok=True)
    for stem, points in shapes.items():
        write_ply(folder / f"{stem}.ply", Mesh(points, faces), side=model.side)
    rows: list[list[str | float]] = [["specimen", *(f"m{r}{c}" for r in "0123" for c in "0123")]]
    stems = file_stems(specimens.names).items()
    for (name, stem), points, flip in zip(
        stems, specimens.points, specimens.mirrored(), strict=True
    ):
        matrix = similarity_onto(points, model.mean, model.size_removed)
        aligned = Mesh(transform_points(matrix, points), faces)
        write_ply(folder / f"{stem}.ply", aligned, side=model.side)
        rows.append([name, *(matrix * (-1 if flip else 1, 1, 1, 1)).ravel().tolist()])
    write_rows(folder / "model" / "transforms.csv", rows)


def write_whole_bones(folder: Path, specimens: Ensemble, uncertainty: Floats) -> None:
    for stem, mesh, errors in zip(
        file_stems(specimens.names).values(), as_they_lay(specimens), uncertainty, strict=True
    ):
        write_text(
            folder / f"{stem}.vtp", vtp_text(mesh.vertices, mesh.faces, {"uncertainty_mm": errors})
        )


def as_they_lay(specimens: Ensemble) -> Iterator[Mesh]:
    """Each in its own file's coordinates, and so of its own side."""
    faces = _faces(specimens)
    for points, flip in zip(specimens.points, specimens.mirrored(), strict=True):
        yield Mesh(points, faces).mirrored() if flip else Mesh(points, faces)


def _faces(specimens: Ensemble) -> Ints:
    if specimens.faces is None:
        raise InputError("the specimens are landmarks, so there are no surfaces to write")
    return specimens.faces


def effects_vtp(model: ShapeModel, maps: Sequence[EffectMap]) -> str:
    arrays = {}
    for each in maps:
        arrays[f"{each.name}_effect_mm"] = each.effect
        arrays[f"{each.name}_corrected_p"] = each.corrected_p
        arrays[f"{each.name}_f"] = each.f
        if each.shift is not None:
            arrays[f"{each.name}_shift_mm"] = _in_space(each.shift)
    return vtp_text(_in_space(model.mean), model.faces, arrays)


def vtp_text(points: Floats, faces: Ints | None, arrays: Mapping[str, Floats]) -> str:
    """A surface or bare points, with values at each point. The first array colours it."""
    if faces is None:
        cloud = vtkPolyData(points=vtkPoints(data=numpy_to_vtk(points, deep=True)))
        polydata = run_filter(vtkVertexGlyphFilter(), cloud)
    else:
        polydata = to_polydata(Mesh(points, faces))
    data = polydata.GetPointData()
    for name, values in arrays.items():
        array = numpy_to_vtk(np.ascontiguousarray(values), deep=True)
        array.SetName(re.sub(r'[<>&"]', "_", name))  # VTK's writer does not escape these.
        data.AddArray(array)
    data.SetActiveScalars(data.GetArrayName(0))
    writer = vtkXMLPolyDataWriter()
    writer.SetInputData(polydata)
    writer.SetDataModeToBinary()
    writer.WriteToOutputStringOn()
    writer.Write()
    return str(writer.GetOutputString())


def _in_space(points: Floats) -> Floats:
    return np.pad(points, [(0, 0), (0, 3 - points.shape[1])])
