"""A bone's anatomical axes, as three markups points that ride on it."""

import json
from dataclasses import dataclass

import numpy as np
import slicer
from slicer.util import NodeModify

from GMMRegistrationLib.trial.folders import list_with_trial
from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.rigid import transform_points
from osteoshape.geometry.spaces import Space, from_ras, to_ras
from osteoshape.kinematics.axes import POINT_NAMES, frame_from_named_points, frame_points
from osteoshape.scene.nodes import Node, add_node, describe, is_a, remove_node
from osteoshape.scene.storage.parameters import get_parameter
from osteoshape.scene.surfaces import kept_mesh

_ROLE = "axes"
# Holds the points as they were found, so that any move shows.
_AUTOMATIC = "OsteoShape.AutomaticPoints"
_UNMOVED_MM = 1e-3


@dataclass(frozen=True)
class BoneAxes:
    """Automatic axes are found anew each time, until the user moves one of their points."""

    bone: Node

    @property
    def markups(self) -> Node:
        """None until axes have been found or given."""
        return self.bone.GetNodeReference(_ROLE)

    @property
    def own_points(self) -> Floats | None:
        """The user's three points in the model's RAS, or None if the axes are automatic."""
        if self.markups is None:
            return None
        points = np.reshape(slicer.util.arrayFromMarkupsControlPoints(self.markups), (-1, 3))
        found = np.array(json.loads(self.markups.GetAttribute(_AUTOMATIC) or "null"))
        unmoved = found.shape == points.shape and np.abs(found - points).max() < _UNMOVED_MM
        return None if unmoved else points

    def own(self) -> Floats | None:
        """The user's axes, as a pose from anatomical coordinates to the model's."""
        return None if self.own_points is None else self.read(self.markups)

    def read(self, markups: Node) -> Floats:
        """Points lie on the node that was added, unless they are under the bone's transform."""
        if not is_a(markups, "vtkMRMLMarkupsNode") or not (
            markups.GetNumberOfControlPoints() == markups.GetNumberOfDefinedControlPoints() == 3
        ):
            raise InputError(f"{describe(markups)} must be three points: {', '.join(POINT_NAMES)}")
        rides = markups.GetParentTransformNode() is self.bone.GetNodeReference("transform")
        shown = slicer.util.arrayFromMarkupsControlPoints(markups, world=not rides)
        points = transform_points(from_ras(self._space), shown)
        labels = [markups.GetNthControlPointLabel(index) for index in range(3)]
        try:
            frame = frame_from_named_points(labels, points)
            self._check_origin(frame[:3, 3])
        except InputError as error:
            raise InputError(f"{describe(markups)}: {error}") from None
        return frame

    def show(self, frame: Floats, automatic: bool) -> None:
        markups = self.markups or self._add_markups()
        points = transform_points(to_ras(self._space), frame_points(frame))
        with NodeModify(markups):
            markups.SetFixedNumberOfControlPoints(False)
            slicer.util.updateMarkupsControlPointsFromArray(markups, points)
            for index, label in enumerate(POINT_NAMES):
                markups.SetNthControlPointLabel(index, label)
            markups.SetFixedNumberOfControlPoints(True)
            markups.SetAttribute(_AUTOMATIC, json.dumps(points.tolist() if automatic else None))

    def remove(self) -> None:
        remove_node(self.markups)

    @property
    def _space(self) -> Space:
        space: Space = get_parameter(self.bone, "space")
        return space

    def _check_origin(self, origin: Floats) -> None:
        vertices = kept_mesh(self.bone.GetNodeReference("model"), self._space).vertices
        low, high = vertices.min(axis=0), vertices.max(axis=0)
        if np.linalg.norm(origin - origin.clip(low, high)) > np.linalg.norm(high - low) / 2:
            raise InputError(
                "the origin is far from the bone: place the points on the CT or model that "
                "you added, or put them under the tracked bone's transform first"
            )

    def _add_markups(self) -> Node:
        name = f"{get_parameter(self.bone, 'bone')} axes"
        markups = add_node(self.bone.GetScene(), "vtkMRMLMarkupsFiducialNode", name)
        markups.SetAndObserveTransformNodeID(self.bone.GetNodeReferenceID("transform"))
        markups.CreateDefaultDisplayNodes()
        display = markups.GetDisplayNode()
        display.SetSelectedColor(self.bone.GetNodeReference("model").GetDisplayNode().GetColor())
        display.SetOccludedVisibility(True)
        display.SetOccludedOpacity(1)
        display.SetVisibility2D(False)
        display.SetGlyphScale(2)
        display.SetPointLabelsVisibility(False)
        # Otherwise a dragged point would jump from inside the bone to its surface.
        display.SetSnapMode(display.SnapModeUnconstrained)
        self.bone.SetNodeReferenceID(_ROLE, markups.GetID())
        list_with_trial(self.bone.GetNodeReference("browser"), "Bones", markups)
        return markups
