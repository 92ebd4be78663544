"""Loading the compiled kernels ahead of the work."""

import numpy as np
from vtkmodules.vtkFiltersSources import vtkCubeSource

from osteoshape.geometry.camera import Camera
from osteoshape.geometry.polydata import from_polydata
from osteoshape.registration.tracker import Tracker
from osteoshape.registration.trial import Bone, Trial, View


def warm_up() -> None:
    """Track a tiny cube."""
    cube = vtkCubeSource()
    cube.SetBounds(-10, 10, -10, 10, -10, 10)
    cube.Update()
    image = np.pad(np.zeros((40, 40), np.uint8), 28, constant_values=200)
    lens = np.array([[2000, 0, 47.5], [0, 2000, 47.5], [0, 0, 1]])
    view = View(Camera(lens, np.eye(3), np.array([0, 0, 1000]), 96, 96), [image])
    trial = Trial([view], [Bone("cube", from_polydata(cube.GetOutput()), np.eye(4), "metal")])
    list(Tracker(trial).track())
