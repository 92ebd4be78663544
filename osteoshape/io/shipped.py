"""The data that comes with the package. `osteoshape/data/NOTICE.md` gives its source."""

from importlib.resources import files

import numpy as np
from vtkmodules.vtkFiltersModeling import vtkLoopSubdivisionFilter

from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.polydata import from_polydata, run_filter, to_polydata


def shipped_knee() -> dict[str, Mesh]:
    """The femur, tibia, patella and fibula of an average left leg, in mm and LPS."""
    with (files("osteoshape") / "data" / "knee.npz").open("rb") as file, np.load(file) as arrays:
        return {
            name: _rounded(Mesh(arrays[f"{name}_vertices"], arrays[f"{name}_faces"]))
            for name in ("femur", "tibia", "patella", "fibula")
        }


def _rounded(mesh: Mesh) -> Mesh:
    """The stored triangles are large enough to show as facets in a radiograph."""
    return from_polydata(run_filter(vtkLoopSubdivisionFilter(), to_polydata(mesh)))
