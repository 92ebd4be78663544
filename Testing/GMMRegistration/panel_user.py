"""What someone at the tracking panel does with the mouse."""

import warnings

import numpy as np

from osteoshape.geometry.rigid import pose_error


class PanelUser:
    def __init__(self, desktop):
        from GMMRegistrationLib.widget import GMMRegistrationWidget

        self.desktop = desktop
        self.panel = desktop.open(GMMRegistrationWidget)
        self.ui, self.logic = self.panel.ui, self.panel.logic

    def start(self, button, *answers):
        """Press a button, and give these answers to the dialogs that it opens."""
        self.desktop.answers += answers
        self.click(getattr(self.ui, f"{button}Button"))

    def click(self, control):
        """Turn to the control's page first, in a panel that has pages."""
        self.desktop.settle()
        pages = getattr(self.ui, "pages", None)
        for page in map(pages.widget, range(pages.count)) if pages is not None else ():
            if page.isAncestorOf(control):
                pages.setCurrentWidget(page)
        self.desktop.click(control)

    def key(self, *keys):
        for key in keys:
            self.desktop.settle()
            shortcut = self.panel.keys.shortcuts[key]
            assert shortcut.enabled
            shortcut.activated.emit()
            self.finish()

    def point(self, bone, frame, shift=False):
        """Click in the timeline."""
        import qt

        self.desktop.settle()
        timeline = self.panel.header.timeline
        place = timeline.box(list(self.logic.getBones()).index(bone), frame).center()
        held = qt.Qt.ShiftModifier if shift else qt.Qt.NoModifier
        left = qt.Qt.LeftButton
        press = qt.QMouseEvent(qt.QEvent.MouseButtonPress, place, place, left, left, held)
        # Qt 5 has only the names that Qt 6 frowns on.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            qt.QApplication.sendEvent(timeline, press)
        self.desktop.settle()

    def select(self, first, last, bone="femur"):
        self.point(bone, first)
        self.point(bone, last, shift=True)

    def press(self, button, *answers):
        self.start(button, *answers)
        self.finish()

    def finish(self):
        self.desktop.wait(lambda: not self.panel.jobs.busy)

    def choose(self, combo, text):
        self.desktop.settle()
        box = getattr(self.ui, f"{combo}Combo")
        assert box.enabled and box.findText(text) >= 0
        box.currentIndex = box.findText(text)
        self.desktop.settle()

    def go_to(self, frame):
        self.ui.frameSpin.value = frame
        self.desktop.settle()

    def why_not(self, button):
        """The tooltip of a button that is disabled."""
        self.desktop.settle()
        control = getattr(self.ui, f"{button}Button")
        assert not control.enabled
        return control.toolTip

    def handles(self):
        """The transform node whose handles the 3-D view shows, if there is one."""
        from osteoshape.scene.nodes import nodes_of_class

        space = self.panel.views.viewNode().GetID()
        for display in nodes_of_class(self.desktop.scene, "vtkMRMLTransformDisplayNode"):
            if display.GetEditorVisibility() and display.IsDisplayableInView(space):
                return display.GetDisplayableNode()
        return None

    def drag_to(self, bone, pose):
        """Move the handles, which sit at the bone's centre, as Slicer's 3-D view would."""
        from slicer.util import updateTransformMatrixFromArray

        flip = np.diag([-1.0, -1, 1, 1])
        held = pose.copy()
        held[:3, 3] += pose[:3, :3] @ self.centre(bone)
        updateTransformMatrixFromArray(self.handles(), flip @ held @ flip)
        self.desktop.settle()

    def centre(self, bone):
        return self.logic.getBones()[bone].to_bone().mesh.centre

    def error(self, bone, frame, pose):
        """The larger of the distance in mm and the angle in degrees."""
        return max(pose_error(self.logic.getPose(bone, frame), pose, self.centre(bone)))

    def results(self):
        return [
            (fit.frame, fit.bone, fit.status, None if fit.pose is None else fit.pose.tolist())
            for fit in self.logic.getFits()
        ]
