"""Everything that is drawn for one set of views and bones."""

from contextlib import suppress

from GMMRegistrationLib.trial.scene_trial import SceneTrial
from GMMRegistrationLib.views.handles import Grips, Handles, add_grips
from GMMRegistrationLib.views.observers import Observers
from GMMRegistrationLib.views.space.arrows import AxisArrows
from GMMRegistrationLib.views.space.camera import BoneCamera
from GMMRegistrationLib.views.space.joint_space import JointSpaceMap
from GMMRegistrationLib.views.space.rig import add_rig, look_at_rig
from GMMRegistrationLib.views.xray.greys import ProjectionLayer
from GMMRegistrationLib.views.xray.marks import DrawnOutlines, SecondTrack
from GMMRegistrationLib.views.xray.overlay import Overlay
from GMMRegistrationLib.views.xray.view import XrayView
from osteoshape.errors import InputError
from osteoshape.scene.layouts import ModuleLayout
from osteoshape.scene.nodes import Node, remove_node


class ViewStage:
    """The nodes that display a trial. They are made anew when its views or bones change."""

    def __init__(self, trial: SceneTrial, layout: ModuleLayout) -> None:
        self.trial, self.revision, self.browser = trial, trial.revision, trial.browser
        self.space = layout.space
        bones = [bone for bone in trial.bones if bone.is_whole]
        self.xrays = [XrayView(view, n, layout) for n, view in enumerate(trial.views)]
        layout.arrange((600, [v.node for v in self.xrays]), (400, [layout.space, layout.plot]))
        self._rig = [model for view in self.xrays for model in add_rig(view, self.space)]
        self._overlays = [Overlay(trial, bone, self.xrays, self.space) for bone in bones]
        self._handles: Handles | None = None
        self._grips: Grips = {}
        self._joint_space: JointSpaceMap | None = None
        self.camera = BoneCamera(trial, layout)
        self.projection = ProjectionLayer(trial, self.xrays)
        self.second_track = SecondTrack(trial, self.xrays)
        outlines, arrows = DrawnOutlines(trial, self.xrays), AxisArrows(trial, self.space)
        self._followers = self.camera, self.projection, self.second_track, outlines, arrows
        self._observers = Observers()
        for node in self.browser, *(bone.table for bone in bones), *(v.node for v in trial.views):
            self._observers.add(node, "ModifiedEvent", self._follow)
        volumes = " ".join(view.volume.GetID() for view in self.xrays)
        if self.space.GetAttribute("OsteoShape.Frames") != volumes:
            self.space.SetAttribute("OsteoShape.Frames", volumes)
            self.frame_bones()

    def follow(self) -> None:
        """Draw what depends on the frame and on the settings."""
        self._observers.call(self._follow)

    def frame_bones(self) -> None:
        look_at_rig(self.space, [view.detector for view in self.xrays])
        with suppress(InputError):  # The panel says which node was deleted.
            self.camera.frame_bones(self.browser.GetSelectedItemNumber())

    def _follow(self) -> None:
        frame, trial = self.browser.GetSelectedItemNumber(), self.trial
        if trial.revision != self.revision or len(trial.views) != len(self.xrays):
            return
        with suppress(InputError):
            trial.check()
            for follower in self._followers if 0 <= frame < trial.frame_count else ():
                follower.follow(frame)
        for overlay in self._overlays:  # A contour would hide the very edge that is compared.
            overlay.show_in(self.projection.mode in (None, "detail"), self.camera.held is None)
        for model in self._rig:  # The room would swing about a bone that is held still.
            model.SetDisplayVisibility(self.camera.held is None)

    @property
    def bone_models(self) -> list[Node]:
        return [overlay.model for overlay in self._overlays]

    def give_handles(self, name: str | None) -> None:
        """Give handles to the bone of that name alone, if the trial has one."""
        bone = next((bone for bone in self.trial.bones if bone.name == name), None)
        if self._handles and self._handles.bone != bone:
            self._handles.hide()
            self._handles = None
        if bone and bone.is_whole and not self._handles:
            self._grips = self._grips or add_grips(self.xrays, self.space)
            self._handles = Handles(bone, self.browser, self._grips)

    def paint(self, name: str | None) -> None:
        """Paint the joint space on the bone of that name alone, if the trial has one."""
        bones = {bone.name: bone for bone in self.trial.bones if bone.is_whole}
        bone = bones.pop(name, None) if name else None
        if self._joint_space and self._joint_space.bone != bone:
            self._joint_space.remove()
            self._joint_space = None
        if bone and not self._joint_space:
            self._joint_space = JointSpaceMap(bone, list(bones.values()), self.browser, self.space)

    def forget_deleted_bones(self) -> None:
        """Remove the contours of deleted bones, which would stay over every frame."""
        for overlay in [each for each in self._overlays if not each.model.GetScene()]:
            self._overlays.remove(overlay)
            overlay.remove()
        if self._handles and not self._handles.bone.is_whole:
            self.give_handles(None)
        if self._joint_space and not self._joint_space.is_whole:
            self.paint(None)

    def remove(self) -> None:
        self._observers.clear()
        for follower in self._followers:
            follower.remove()
        self.paint(None)
        self.give_handles(None)
        for overlay in self._overlays:
            overlay.remove()
        for node in *self._rig, *self._grips:
            remove_node(node)
        for view in self.xrays:
            view.release()
