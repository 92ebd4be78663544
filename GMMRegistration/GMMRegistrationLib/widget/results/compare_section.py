"""A second track: another table of poses, overlaid and compared."""

from pathlib import Path

import qt
from slicer.i18n import tr as _

from GMMRegistrationLib.kinematics.curves import curve_title
from GMMRegistrationLib.trial.scene_trial import SceneTrial
from GMMRegistrationLib.widget.state import Section, TrackingState
from osteoshape.kinematics.agreement import QUANTITIES, Agreement, CurveAgreement
from osteoshape.panels.controls import enable
from osteoshape.registration.fit import Fit
from osteoshape.workflows.tracking.comparison import AgreementResult


class CompareSection(Section):
    def connect(self) -> None:
        self._texts: dict[str, str] = {}
        self._joints: list[CurveAgreement] = []
        self._compared: object = None
        self._overlaid: object = None
        self.panel.onAction(self.ui.compareButton.clicked, self._compare)

    def refresh(self, state: TrackingState) -> None:
        enable(self.ui.compareButton, state.missing("idle", "view", "results"))
        if self._overlaid != self._trial():
            self._overlaid = None
        self.ui.compareButton.checked = self._overlaid is not None
        if self._overlaid is None or state.missing("view") or self._inputs() != self._compared:
            self._texts, self._joints = {}, []
        too_few = _("{bone} is ok in too few frames of both.").format(bone=state.bone)
        lines = [self._texts.get(state.bone, too_few)] if self._texts else []
        curve = self.ui.curveCombo.currentData or next((k.curve for k in self._joints), None)
        lines[:0] = [_describe_curve(each) for each in self._joints if each.curve == curve]
        self.ui.compareSummary.text = "\n".join(lines)
        self.ui.compareSummary.setVisible(bool(lines))

    def _compare(self) -> None:
        if self._overlaid is not None:
            self._overlaid = None
            self.panel.views.setSecondTrack(())
            return
        path = qt.QFileDialog.getOpenFileName(
            self.panel.parent, _("Compare with poses or curves"), "", _("Tables (*.csv)")
        )
        if path:
            self._texts, self._joints, self._compared = {}, [], self._inputs()

            def show(compared: tuple[AgreementResult, list[Fit]]) -> None:
                result, fits = compared
                self._overlaid, self._joints = self._trial(), result.joints
                self.panel.views.setSecondTrack(fits)
                self._texts = {each.bone: _describe(each, Path(path)) for each in result.bones}

            self.panel.jobs.start(self.logic.createCompareJob(path), show, label=_("Comparing"))

    def _trial(self) -> object:
        return SceneTrial(self.logic.getParameterNode()).revision

    def _inputs(self) -> object:
        changes = [bone.table.GetMTime() for bone in self.logic.getBones().values()]
        return changes, self.logic.getKinematicsOptions()


def _describe_curve(each: CurveAgreement) -> str:
    line = _("{curve} of {joint}: bias {bias:+z.2f}, SD {sd:.2f}, RMS {rms:.2f}")
    return str(line.format(curve=curve_title(each.curve), joint=each.joint, **each.summary()))


def _describe(agreement: Agreement, path: Path) -> str:
    heading = _(
        "{bone} less {file}, in {count} frames ({left} left out). "
        "Bias, and 95% limits of agreement:"
    ).format(
        bone=agreement.bone, file=path.name, count=len(agreement.frames), left=agreement.left_out
    )
    line = _("{name}: {bias:+z.2f} ({low:+z.2f} to {high:+z.2f})")
    rows = zip(QUANTITIES, agreement.bias, *agreement.limits, strict=True)
    lines = (
        line.format(name=name, bias=bias, low=low, high=high) for name, bias, low, high in rows
    )
    return "\n".join([heading, *lines])
