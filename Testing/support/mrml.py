"""A real MRML scene without the desktop application, and nodes made as Slicer's dialogs do."""

from contextlib import suppress

import numpy as np
import pytest
import vtk

# Without slicer-core this module still has to load, for `session` to skip.
with suppress(ImportError):
    import slicer

_LOGICS = {
    "Volumes": "vtkSlicerVolumesLogic",
    "Models": "vtkSlicerModelsLogic",
    "Segmentations": "vtkSlicerSegmentationsModuleLogic",
    "Sequences": "vtkSlicerSequencesLogic",
    "Markups": "vtkSlicerMarkupsLogic",
    "Plots": "vtkSlicerPlotsLogic",
    "Tables": "vtkSlicerTablesLogic",
    "Transforms": "vtkSlicerTransformLogic",
}


class Session:
    """What one start of Slicer provides: a scene and the stock modules' logics."""

    def __init__(self, cache):
        # Each start adds its rules to one global list, whose length slows every segmentation.
        converters = slicer.vtkSegmentationConverterFactory.GetInstance()
        for representation in "Binary labelmap", "Closed surface", "Fractional labelmap":
            converters.DisableRepresentation(representation)
        self.scene = slicer.mrmlScene = slicer.vtkMRMLScene()
        cache.mkdir(exist_ok=True)
        manager = slicer.vtkCacheManager()
        manager.SetRemoteCacheDirectory(str(cache))
        io = slicer.vtkDataIOManager()
        io.SetCacheManager(manager)
        self.scene.SetCacheManager(manager)
        self.scene.SetDataIOManager(io)

        self.app = slicer.vtkSlicerApplicationLogic()
        self.app.SetMRMLScene(self.scene)
        self.app.SetSliceLogics(vtk.vtkCollection())
        self.app.SetViewLogics(vtk.vtkCollection())
        colors = self.app.GetColorLogic()
        colors.SetMRMLScene(self.scene)
        colors.AddDefaultColorNodes()
        self.app.SetModuleLogic("Colors", colors)
        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(self.scene, True)
        self.logics = {name: getattr(slicer, kind)() for name, kind in _LOGICS.items()}
        for name, logic in self.logics.items():
            logic.SetMRMLApplicationLogic(self.app)
            logic.SetMRMLScene(self.scene)
            self.app.SetModuleLogic(name, logic)

    def reopen(self, folder):
        """Save the scene, and open it in another start of Slicer."""
        assert self.scene.WriteToMRB(str(folder / "scene.mrb"))
        other = Session(folder / "cache")
        assert other.scene.ReadFromMRB(str(folder / "scene.mrb"))
        return other

    def load_model(self, path):
        return self.logics["Models"].AddModel(str(path))

    def load_volume(self, path, kind="vtkMRMLScalarVolumeNode"):
        storage = self.scene.AddNewNodeByClass("vtkMRMLVolumeArchetypeStorageNode")
        storage.SetFileName(str(path))
        storage.SetSingleFile(True)
        volume = self.scene.AddNewNodeByClass(kind, path.stem)
        assert storage.ReadData(volume)
        return volume

    def load_segmentation(self, path):
        return self.logics["Segmentations"].LoadSegmentationFromFile(str(path))

    def add_volume(self, voxels, ijk_to_ras=None, kind="vtkMRMLScalarVolumeNode"):
        volume = self.scene.AddNewNodeByClass(kind, "volume")
        slicer.util.updateVolumeFromArray(volume, np.asarray(voxels))
        if ijk_to_ras is not None:
            volume.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(ijk_to_ras))
        return volume

    def add_segmentation(self, labels, ijk_to_ras=None):
        labelmap = self.add_volume(labels, ijk_to_ras, "vtkMRMLLabelMapVolumeNode")
        labelmap.CreateDefaultDisplayNodes()
        segmentation = self.scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "segmentation")
        assert self.logics["Segmentations"].ImportLabelmapToSegmentationNode(labelmap, segmentation)
        self.scene.RemoveNode(labelmap)
        return segmentation

    def add_sequence(self, frames, name="frames", step=1.0):
        """A volume sequence of images (height, width), `step` seconds apart."""
        sequence = self.scene.AddNewNodeByClass("vtkMRMLSequenceNode", name)
        sequence.SetNumericIndexValueTolerance(step / 10)
        for index, frame in enumerate(frames):
            volume = slicer.vtkMRMLScalarVolumeNode()
            slicer.util.updateVolumeFromArray(volume, frame[np.newaxis])
            sequence.SetDataNodeAtValue(volume, str(index * step))
        return sequence

    def add_model(self, mesh):
        """A model whose points in RAS are the mesh's numbers."""
        # Not at the top: in the packaging tests, only a module may put osteoshape on the path.
        from osteoshape.geometry.polydata import to_polydata

        return self.logics["Models"].AddModel(to_polydata(mesh))

    def add_curve(self, points, kind="vtkMRMLMarkupsCurveNode"):
        curve = self.scene.AddNewNodeByClass(kind, "curve")
        curve.SetCurveTypeToLinear()
        slicer.util.updateMarkupsControlPointsFromArray(curve, np.asarray(points, float))
        return curve

    def put_under(self, node, matrix):
        """Put a node under a new linear transform, given in RAS."""
        transform = self.scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
        transform.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(matrix))
        node.SetAndObserveTransformNodeID(transform.GetID())
        return transform


def folders_of(node):
    """The names of the Data module's folders around a node, outermost first."""
    tree = node.GetScene().GetSubjectHierarchyNode()
    item, names = tree.GetItemByDataNode(node), []
    while (item := tree.GetItemParent(item)) != tree.GetSceneItemID():
        names.insert(0, tree.GetItemName(item))
    return names


@pytest.fixture
def session(tmp_path):
    """A fresh Slicer. A test fails if VTK or MRML logs an error or a warning in it."""
    pytest.importorskip("slicer")
    log = vtk.vtkStringOutputWindow()
    previous = vtk.vtkOutputWindow.GetInstance()
    vtk.vtkOutputWindow.SetInstance(log)
    yield Session(tmp_path / "cache")
    vtk.vtkOutputWindow.SetInstance(previous)
    complaints = [
        message
        for message in log.GetOutput().split("\n\n")
        if any(word in message[:20] for word in ("ERROR", "Warning"))
    ]
    assert not complaints, "\n".join(complaints)
