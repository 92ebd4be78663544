"""Loading the compiled kernels ahead of the work."""

from collections.abc import Callable

import numpy as np
from numba.core import event
from vtkmodules.vtkFiltersSources import vtkCubeSource

from osteoshape.geometry.camera import Camera
from osteoshape.geometry.polydata import from_polydata
from osteoshape.registration.tracker import Tracker
from osteoshape.registration.trial import Bone, Trial, View


class _FirstCompilation(event.Listener):
    def __init__(self, callback: Callable[[], None]) -> None:
        self._callbacks = [callback]

    def on_start(self, event: event.Event) -> None:
        while self._callbacks:
            self._callbacks.pop()()

    def on_end(self, event: event.Event) -> None:
        pass


def warm_up(on_compile: Callable[[], None]) -> None:
    """Track a tiny cube. `on_compile` is called once if the kernels are not cached yet."""
    cube = vtkCubeSource()
    cube.SetBounds(-10, 10, -10, 10, -10, 10)
    cube.Update()
    image = np.pad(np.zeros((40, 40), np.uint8), 28, constant_values=200)
    lens = np.array([[2000, 0, 47.5], [0, 2000, 47.5], [0, 0, 1]])
    view = View(Camera(lens, np.eye(3), np.array([0, 0, 1000]), 96, 96), [image])
    trial = Trial([view], [Bone("cube", from_polydata(cube.GetOutput()), np.eye(4), "metal")])
    with event.install_listener("numba:compile", _FirstCompilation(on_compile)):
        list(Tracker(trial).track())
