"""Slice and 3-D views drawn off screen by Slicer's own displayable managers, with a mouse."""

import ctypes.util
from contextlib import suppress

import numpy as np
import pytest
import vtk
from vtk.util.numpy_support import vtk_to_numpy

with suppress(ImportError):
    import slicer

_SHARED_MANAGERS = ["vtkMRMLMarkupsDisplayableManager", "vtkMRMLLinearTransformsDisplayableManager"]
_SLICE_MANAGERS = [
    "vtkMRMLModelSliceDisplayableManager",
    "vtkMRMLCrosshairDisplayableManager",
    "vtkMRMLSegmentationsDisplayableManager2D",
]
_3D_MANAGERS = [
    "vtkMRMLCameraDisplayableManager",
    "vtkMRMLViewDisplayableManager",
    "vtkMRMLModelDisplayableManager",
    "vtkMRMLSegmentationsDisplayableManager3D",
    "vtkMRMLColorLegendDisplayableManager",
]


def render(session, node, size=(480, 360)):
    """A slice node or a 3-D view node as RGB (height, width, 3), with the top row first."""
    with Screen(session, node, size) as screen:
        return screen.picture()


def new_window(renderer, size):
    if not ctypes.util.find_library("OSMesa"):
        pytest.skip("rendering off screen needs libosmesa6")
    window = vtk.vtkOSOpenGLRenderWindow()
    window.SetMultiSamples(0)
    window.SetSize(*size)
    window.AddRenderer(renderer)
    return window


def pixels_of(window):
    width, height = window.GetSize()
    pixels = vtk.vtkUnsignedCharArray()
    window.GetPixelData(0, 0, width - 1, height - 1, True, pixels, False)
    return vtk_to_numpy(pixels).reshape(height, width, 3)[::-1].copy()


class Screen:
    """Stands in for a view's widget. Positions are (column, row) of `picture`."""

    def __init__(self, session, node, size=(480, 360)):
        self._node, self._session = node, session
        self.renderer = vtk.vtkRenderer()
        self._window = new_window(self.renderer, size)
        self._interactor = vtk.vtkGenericRenderWindowInteractor()
        self._interactor.SetRenderWindow(self._window)
        self._interactor.SetInteractorStyle(vtk.vtkInteractorStyleUser())
        self._interactor.SetSize(*size)
        self._logic = None
        if node.IsA("vtkMRMLSliceNode"):
            self._show_slice(size)
            self._manage(slicer.vtkMRMLSliceViewDisplayableManagerFactory, _SLICE_MANAGERS)
        else:
            self._style = slicer.vtkMRMLThreeDViewInteractorStyle()
            self._manage(slicer.vtkMRMLThreeDViewDisplayableManagerFactory, _3D_MANAGERS)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._style.SetInteractor(None)
        self._group.SetMRMLDisplayableNode(None)
        if self._logic:
            self._session.app.GetSliceLogics().RemoveItem(self._logic)
            self._logic.SetMRMLScene(None)
        self._window.Finalize()

    def picture(self):
        if self._logic:
            connection = self._logic.GetImageDataConnection()
            self._image.GetMapper().SetInputConnection(connection)
            self._image.SetVisibility(connection is not None)
        else:
            self.renderer.ResetCameraClippingRange()
        self._window.Render()
        return pixels_of(self._window)

    def send(self, event, position):
        """An interactor's event, such as "LeftButtonPressEvent"."""
        self._interactor.SetEventInformationFlipY(*np.rint(position).astype(int))
        self._interactor.InvokeEvent(event)

    def drag(self, *path):
        self.picture()
        self.send("MouseMoveEvent", path[0])
        self.send("LeftButtonPressEvent", path[0])
        for position in path[1:]:
            self.send("MouseMoveEvent", position)
        self.send("LeftButtonReleaseEvent", path[-1])

    def _show_slice(self, size):
        self._logic = slicer.vtkMRMLSliceLogic()
        self._logic.SetMRMLApplicationLogic(self._session.app)
        self._logic.SetMRMLScene(self._session.scene)
        self._logic.SetSliceNode(self._node)
        self._session.app.GetSliceLogics().AddItem(self._logic)
        self._logic.ResizeSliceNode(*size)
        self._image = vtk.vtkActor2D(mapper=vtk.vtkImageMapper(color_window=255, color_level=127.5))
        self._image.GetProperty().SetDisplayLocationToBackground()
        self.renderer.AddViewProp(self._image)
        self.renderer.GetActiveCamera().ParallelProjectionOn()
        self._style = slicer.vtkMRMLSliceViewInteractorStyle()
        self._style.SetSliceLogic(self._logic)

    def _manage(self, kind, names):
        factory = kind.GetInstance()
        factory.SetMRMLApplicationLogic(self._session.app)
        for name in names + _SHARED_MANAGERS:
            if not factory.IsDisplayableManagerRegistered(name):
                factory.RegisterDisplayableManager(name)
        self._group = slicer.vtkMRMLDisplayableManagerGroup()
        self._group.Initialize(factory, self.renderer)
        self._group.SetMRMLDisplayableNode(self._node)
        self._style.SetDisplayableManagers(self._group)
        self._style.SetInteractor(self._interactor)
