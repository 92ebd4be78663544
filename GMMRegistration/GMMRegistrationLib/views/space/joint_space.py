"""The distance from one bone to the others, painted on it in each frame."""

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from GMMRegistrationLib.bones.scene_bone import SceneBone
from GMMRegistrationLib.views.observers import Observers
from GMMRegistrationLib.views.props import add_prop
from GMMRegistrationLib.views.sketch import sketch_of
from osteoshape.arrays import Floats
from osteoshape.kinematics.contact.gap_field import GapField
from osteoshape.scene.nodes import Node, remove_node
from osteoshape.scene.storage.memo import remembered
from osteoshape.scene.surfaces import set_model_mesh

GAP = "Joint space (mm)"
WIDEST_MM = 10.0
_LIFT_MM = 0.15  # Keeps the paint in front of the bone.


class JointSpaceMap:
    """A second model over the bone, since the browser overwrites its display in each frame."""

    def __init__(
        self, bone: SceneBone, others: list[SceneBone], browser: Node, space: Node
    ) -> None:
        self.bone, self._others, self._browser = bone, others, browser
        self.model = _add_coat(bone, space)
        self._observers = Observers()
        self._prepare()
        self._observers.add(browser, "ModifiedEvent", self._paint)
        self._observers.add(bone.model, bone.model.DisplayModifiedEvent, self._paint)
        for each in bone, *others:
            self._observers.add(each.table, "ModifiedEvent", self._paint)
            self._observers.add(each.model, each.model.MeshModifiedEvent, self._prepare)

    @property
    def is_whole(self) -> bool:
        return all(bone.is_whole for bone in (self.bone, *self._others))

    def remove(self) -> None:
        self._observers.clear()
        remove_node(self.model)

    def _prepare(self) -> None:
        if not self.is_whole:
            return
        mesh = sketch_of(self.bone)
        self._vertices = mesh.vertices
        self._fields = [_field_of(other) for other in self._others]
        set_model_mesh(self.model, mesh, self.bone.space)
        coat = self.model.GetPolyData()
        points = vtk_to_numpy(coat.GetPoints().GetData())
        points += _LIFT_MM * vtk_to_numpy(coat.GetPointData().GetNormals())
        gaps = numpy_to_vtk(np.full(len(points), 2 * WIDEST_MM), deep=True)
        gaps.SetName(GAP)
        coat.GetPointData().SetScalars(gaps)
        slicer.util.arrayFromModelPointsModified(self.model)
        self._painted: object = None
        self._paint()

    def _paint(self) -> None:
        frame = self._browser.GetSelectedItemNumber()
        bones = self.bone, *self._others
        if not self.is_whole or not all(0 <= frame < k.table.GetNumberOfRows() for k in bones):
            return
        poses = [bone.results.pose(frame) for bone in bones]
        self.model.SetDisplayVisibility(poses[0] is not None and self.bone.visible)
        state = [None if pose is None else pose.tobytes() for pose in poses]
        if state != self._painted and poses[0] is not None:
            self._painted = state
            slicer.util.arrayFromModelPointData(self.model, GAP)[:] = self._gaps(
                poses[0], poses[1:]
            )
            slicer.util.arrayFromModelPointDataModified(self.model, GAP)

    def _gaps(self, pose: Floats, others: list[Floats | None]) -> Floats:
        gaps = np.full(len(self._vertices), 2 * WIDEST_MM)
        for field, other in zip(self._fields, others, strict=True):
            if other is not None:
                to_other = np.linalg.solve(other, pose)
                gaps = np.minimum(gaps, field.distances(self._vertices, to_other))
        return gaps


def _field_of(bone: SceneBone) -> GapField:
    mesh = sketch_of(bone)
    return remembered(bone.model, "gaps", mesh, lambda: GapField.around(mesh, 1.2 * WIDEST_MM))


def _add_coat(bone: SceneBone, space: Node) -> Node:
    display = slicer.vtkMRMLModelDisplayNode()
    model = add_prop(slicer.vtkMRMLModelNode(), display, GAP, [space])
    model.SetAndObserveTransformNodeID(bone.transform.GetID())
    display.SetActiveScalarName(GAP)
    display.SetAndObserveColorNodeID("vtkMRMLColorTableNodeRainbow")
    display.SetScalarRangeFlag(display.UseManualScalarRange)
    display.SetScalarRange(0, WIDEST_MM)
    display.SetScalarVisibility(True)
    display.SetThresholdRange(-1e3, WIDEST_MM)
    display.SetThresholdEnabled(True)
    legend = slicer.vtkMRMLColorLegendDisplayNode()
    legend.SetSaveWithScene(False)
    legend.SetTitleText(GAP)
    legend.SetLabelFormat("%.0f")
    legend.SetNumberOfLabels(6)
    legend.AddViewNodeID(space.GetID())
    space.GetScene().AddNode(legend)
    legend.SetAndObservePrimaryDisplayNode(display)
    model.AddAndObserveDisplayNodeID(legend.GetID())
    legend.Modified()  # The view does not notice it until then.
    return model
