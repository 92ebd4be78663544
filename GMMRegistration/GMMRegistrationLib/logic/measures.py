"""The part of the Logic that says what to measure between the bones."""

from dataclasses import replace
from typing import Any

import numpy as np
import slicer

from GMMRegistrationLib.logic.poses import PoseLogic
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import transform_points
from osteoshape.geometry.spaces import between
from osteoshape.io.trials.joints import require_on_bone, with_joint_keys
from osteoshape.kinematics.joints.pairing import (
    distinctly_named,
    named_joint,
    plain_joint,
    require_order,
    usual_joints,
)
from osteoshape.registration.joint_setup import JointSetup, JointType
from osteoshape.registration.trial import Bone
from osteoshape.scene.nodes import Node, describe, is_a
from osteoshape.scene.surfaces import read_surface


class MeasureLogic(PoseLogic):
    def getJointSetup(self) -> JointSetup:
        return self._trial.joint_setup.read()

    def setJointSetup(self, setup: JointSetup) -> None:
        self._trial.joint_setup.write(setup)
        self._trial.set_file(None)  # Its file no longer says all, so saving writes the trial too.

    def setJointKeys(self, **keys: Any) -> None:
        """Set the trial file's keys for joints, such as `zero="ct"`."""
        self.setJointSetup(with_joint_keys(self.getTrial(), keys).joint_setup)

    def setJoint(
        self,
        reference: str,
        moving: str,
        type: JointType | None = None,
        sequence: str | None = None,
    ) -> None:
        """Give two bones a joint type or a Cardan sequence. With neither, their names decide."""
        setup, usual = self.getJointSetup(), usual_joints(list(self.getBones()))
        spec = named_joint(reference, moving)
        if sequence or type not in (None, spec.type):
            name = plain_joint(reference, moving).name if type in (None, "spine") else str(type)
            spec = replace(spec, name=name, type=type, sequence=sequence)
        require_order(spec)
        others = [each for each in setup.joints or usual if set(each.bones) != set(spec.bones)]
        joints = distinctly_named([*others, spec])
        self.setJointSetup(replace(setup, joints=[] if set(joints) == set(usual) else joints))

    def addLength(self, markups: Node, name: str | None = None) -> str:
        """Measure the distance between two markups points, one on each of two bones.

        The points lie on the bones as they are now or as in their files, and are copied. Returns
        the name of the curve. A length of the same name is replaced.
        """
        if not is_a(markups, "vtkMRMLMarkupsNode"):
            raise InputError(f"{describe(markups)} must be a line, or a list of two points")
        points = np.reshape(slicer.util.arrayFromMarkupsControlPoints(markups, world=True), (-1, 3))
        scene, frame = self._trial.joint_setup, self._trial.browser.GetSelectedItemNumber()
        length, setup = scene.length_through(name or markups.GetName(), points, frame), scene.read()
        others = [each for each in setup.lengths if each.column != length.column]
        self.setJointSetup(replace(setup, lengths=[*others, length]))
        return length.column

    def setSurface(self, bone: str, model: Node | None) -> None:
        """Give a bone its cartilage, or a tray its insert, in the coordinates of its model."""
        setup, target = self.getJointSetup(), self._trial.bone(bone)
        surfaces = {name: mesh for name, mesh in setup.surfaces.items() if name != bone}
        if model is not None:
            read = read_surface(model)
            points = transform_points(between(read.space, target.space), read.mesh.vertices)
            surfaces[bone] = Mesh(points, read.mesh.faces)
            require_on_bone(surfaces[bone], Bone(bone, target.mesh))
        self.setJointSetup(replace(setup, surfaces=surfaces))
