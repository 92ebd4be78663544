"""Large sets of specimens, written as each program would write them."""

import json

import numpy as np
from scipy.spatial.transform import Rotation
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkFiltersModeling import vtkAdaptiveSubdivisionFilter

from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.polydata import from_polydata, run_filter, to_polydata
from osteoshape.geometry.simplify import surface_area
from osteoshape.io.meshes.writer import write_ply
from osteoshape.io.shipped import shipped_model


def femur_model(triangles=0):
    """The built-in femur, divided into about this many triangles, and its modes (m, k, 3)."""
    model = shipped_model("femur", "left")
    mean, modes = Mesh(model.mean, model.faces), model.independent_modes().swapaxes(0, 1)
    if not triangles:
        return mean, modes
    surface = to_polydata(mean)
    surface.GetPointData().SetScalars(numpy_to_vtk(modes.reshape(len(modes), -1).astype("f4")))
    divide = vtkAdaptiveSubdivisionFilter(maximum_edge_length=1e9)
    divide.SetMaximumTriangleArea(2.15 * surface_area(mean) / triangles)
    fine = run_filter(divide, surface)
    fine_modes = vtk_to_numpy(fine.GetPointData().GetScalars()).reshape(-1, *modes.shape[1:])
    return from_polydata(fine), fine_modes.copy()


def femurs(count, triangles=0, noise=0.2):
    """Random shapes in random poses, with `noise` mm at each vertex."""
    random, (mean, modes) = np.random.default_rng(0), femur_model(triangles)
    for turn in Rotation.random(count, random):
        shape = mean.vertices + random.normal(size=modes.shape[1]).astype(modes.dtype) @ modes
        shape += random.normal(0, noise, shape.shape) + random.normal(0, 50, 3)
        yield Mesh(turn.apply(shape), mean.faces)


def landmarks(count, points):
    chosen = np.random.default_rng(0).permutation(len(femur_model()[1]))[:points]
    return {f"s{index}": mesh.vertices[chosen] for index, mesh in enumerate(femurs(count))}


def write_groups(path, count):
    path.write_text("specimen,group\n" + "".join(f"s{at},{'abc'[at % 3]}\n" for at in range(count)))
    return path


def write_landmarks(folder, specimens, kind):
    """`kind` is a key of ONE_EACH or ALL_IN_ONE."""
    folder.mkdir()
    if kind in ONE_EACH:
        for name, points in specimens.items():
            (folder / f"{name}.{kind}").write_text(ONE_EACH[kind](points))
    else:
        (folder / kind).write_text(ALL_IN_ONE[kind](specimens))
    return folder


def write_meshes(folder, meshes, corresponding=True):
    folder.mkdir()
    for index, mesh in enumerate(meshes):
        faces = mesh.faces if corresponding else np.roll(mesh.faces, index, axis=0)
        write_ply(folder / f"s{index}.ply", Mesh(mesh.vertices, faces))
    return folder


def _lines(points, form="{} {} {}\n"):
    return "".join(form.format(*point, at=at) for at, point in enumerate(points.round(4), 1))


def _json(points):
    controls = [
        {"id": str(at), "label": f"F-{at}", "position": point, "positionStatus": "defined"}
        | {"orientation": np.eye(3).ravel().tolist(), "selected": True, "description": ""}
        for at, point in enumerate(points.tolist(), 1)
    ]
    markup = {"type": "Fiducial", "coordinateSystem": "LPS", "controlPoints": controls}
    return json.dumps({"markups": [markup]}, indent=4)


def _fcsv(points):
    return "# CoordinateSystem = LPS\n" + _lines(points, "{at},{},{},{},0,0,0,1,1,1,0,F-{at},,\n")


def _tps(specimens):
    return "".join(f"LM3={len(p)}\n{_lines(p)}ID={name}\n" for name, p in specimens.items())


def _nts(specimens):
    points = np.concatenate(list(specimens.values()))
    header = f"1 {len(specimens)}L {points.size // len(specimens)} 0 DIM=3\n"
    return header + "\n".join(specimens) + "\n" + _lines(points)


def _morphologika(specimens):
    points = np.concatenate(list(specimens.values()))
    counts = f"[individuals]\n{len(specimens)}\n[landmarks]\n{len(points) // len(specimens)}\n"
    names = "\n".join(specimens)
    return f"{counts}[dimensions]\n3\n[names]\n{names}\n[rawpoints]\n{_lines(points)}"


def _long_table(specimens):
    rows = (_lines(p, name + ",{at},{},{},{}\n") for name, p in specimens.items())
    return "specimen,landmark,x,y,z\n" + "".join(rows)


def _wide_table(specimens):
    titles = _lines(next(iter(specimens.values())), ",x{at},y{at},z{at}")
    rows = (f"{name}{_lines(p, ',{},{},{}')}\n" for name, p in specimens.items())
    return f"specimen{titles}\n" + "".join(rows)


ONE_EACH = {"mrk.json": _json, "fcsv": _fcsv, "particles": _lines}
ALL_IN_ONE = {
    "all.tps": _tps,
    "all.nts": _nts,
    "morphologika.txt": _morphologika,
    "long.csv": _long_table,
    "wide.csv": _wide_table,
}
