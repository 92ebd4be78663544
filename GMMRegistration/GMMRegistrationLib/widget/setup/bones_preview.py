"""The bones of a trial that has no views yet."""

import numpy as np

from GMMRegistrationLib.bones.scene_bone import SceneBone
from osteoshape.geometry.rigid import transform_points
from osteoshape.geometry.spaces import to_ras
from osteoshape.panels.base import Panel
from osteoshape.panels.views import PanelViews
from osteoshape.scene.layouts import ModuleLayout


class BonesPreview(PanelViews):
    """A 3-D view of their own. In the user's, other knees of the scene would pass for them."""

    def __init__(self, panel: Panel) -> None:
        super().__init__(panel, "Bones")

    def show_bones(self, bones: list[SceneBone]) -> None:
        bones = [bone for bone in bones if bone.is_whole and bone.model.GetDisplayVisibility()]
        models = [bone.model for bone in bones]

        def arrange(layout: ModuleLayout) -> None:
            layout.arrange((1000, [layout.space]))
            parts = [transform_points(to_ras(bone.space), bone.mesh.vertices) for bone in bones]
            layout.look_at(np.vstack(parts), back=np.array([0, 1, 0]), up=np.array([0, 0, 1]))

        if bones:
            self.show(models, arrange, models.__contains__)
        else:
            self.put_away()
