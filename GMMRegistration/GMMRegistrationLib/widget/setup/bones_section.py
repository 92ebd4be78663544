"""Adding and removing bones."""

from typing import get_args

from slicer.i18n import tr as _

from GMMRegistrationLib.bones.bone_ct import source_volume
from GMMRegistrationLib.widget.choices import offer_names, offer_segments
from GMMRegistrationLib.widget.state import Section, TrackingState
from osteoshape.panels.controls import enable
from osteoshape.panels.messages import confirm
from osteoshape.registration.trial import Material, Side
from osteoshape.scene.nodes import Node

_SIDES = (None, *get_args(Side))
_SHIPPED = "femur", "tibia", "patella"


class BonesSection(Section):
    def connect(self) -> None:
        self._offered: tuple[Node, Node] = None, None
        self.panel.refreshOn(self.ui.surfaceSelector.currentNodeIDChanged)
        self.panel.onAction(self.ui.addBoneButton.clicked, self._add)
        self.panel.onAction(self.ui.addShippedButton.clicked, self._add_shipped)
        self.panel.onAction(self.ui.removeBoneButton.clicked, self._remove)
        self.panel.onAction(self.ui.sideCombo.currentIndexChanged, self._set_side)

    def refresh(self, state: TrackingState) -> None:
        surface = self.ui.surfaceSelector.currentNode()
        offer_segments(self.panel, self.ui.boneSegmentCombo, surface)
        self._offer_ct(surface)
        no_surface = None if surface else _("Choose a segmentation or a model.")
        enable(self.ui.addBoneButton, state.missing("idle") or no_surface)
        no_side = None if self.logic.getSide() else _("Choose the side first.")
        enable(self.ui.addShippedButton, state.missing("idle") or no_side)
        offer_names(self.ui.removeBoneCombo, state.bones)
        enable(self.ui.removeBoneButton, state.missing("idle", "bone"))
        self.ui.sideCombo.currentIndex = _SIDES.index(self.logic.getSide())

    def _offer_ct(self, surface: Node) -> None:
        """Suggest a CT only once for each surface, so that the user's own choice stays."""
        offer = surface, source_volume(surface)
        if offer != self._offered:
            self._offered = offer
            self.ui.ctSelector.setCurrentNode(offer[1])

    def _add(self) -> None:
        bone = self.logic.addBone(
            self.ui.surfaceSelector.currentNode(),
            self.ui.boneSegmentCombo.currentData,
            self.ui.boneNameEdit.text.strip() or None,
            material=get_args(Material)[self.ui.materialCombo.currentIndex],
            ct=self.ui.ctSelector.currentNode(),
        )
        self.ui.boneNameEdit.text = ""
        self.panel.chooseBone(bone.name)

    def _add_shipped(self) -> None:
        bone = self.logic.addShippedBone(_SHIPPED[self.ui.shippedCombo.currentIndex])
        self.panel.chooseBone(bone.name)

    def _remove(self) -> None:
        if confirm(_("Remove this bone, its poses and its outlines?")):
            self.logic.removeBone(self.ui.removeBoneCombo.currentData)

    def _set_side(self) -> None:
        self.logic.setSide(_SIDES[self.ui.sideCombo.currentIndex])
