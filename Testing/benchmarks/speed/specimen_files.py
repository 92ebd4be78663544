"""Large sets of specimens, as files."""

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


def write_tps(path, specimens):
    with path.open("w") as file:
        for name, points in specimens.items():
            np.savetxt(
                file, points, "%.4f", header=f"LM3={len(points)}", footer=f"ID={name}", comments=""
            )


def write_meshes(folder, meshes, corresponding=True):
    folder.mkdir()
    for index, mesh in enumerate(meshes):
        faces = mesh.faces if corresponding else np.roll(mesh.faces, index, axis=0)
        write_ply(folder / f"s{index}.ply", Mesh(mesh.vertices, faces))
    return folder
