"""How the template fitted each surface, and whether to use it."""

import base64
from dataclasses import replace

from slicer.i18n import tr as _

from LocalizedComponentsLib.widget.state import ComponentsState, Section
from osteoshape.panels.controls import enable, set_rows
from osteoshape.shapes.correspondence.checks.picture import as_png
from osteoshape.shapes.ensemble import BY_CHOICE, SpecimenFit, worst_first


class FitsSection(Section):
    def connect(self) -> None:
        self._fit: SpecimenFit | None = None
        self.panel.on(self.ui.fitList.currentRowChanged, self.panel.requestRefresh)
        self.panel.on(self.ui.leaveOutButton.clicked, self._leave_out)
        self.panel.on(self.ui.keepMisfitButton.clicked, self._keep)

    def refresh(self, state: ComponentsState) -> None:
        ui, fits = self.ui, worst_first(state.ensemble.fits if state.ensemble else ())
        set_rows(ui.fitList, [f"{fit.name} {fit.bone}".strip() + f": {fit.status}" for fit in fits])
        if not fits:
            self._fit, ui.fitPicture.text = None, ""
            ui.fitSummary.text = _("Each surface’s fit is shown here once it is in correspondence.")
            for button in ui.leaveOutButton, ui.keepMisfitButton:
                enable(button, _("No surface has been fitted."))
            return
        ui.fitList.currentRow = max(ui.fitList.currentRow, 0)
        if (fit := fits[ui.fitList.currentRow]) is not self._fit:
            self._fit = fit
            ui.fitPicture.text, ui.fitSummary.text = _picture(fit), _summary(fit)
        is_out, busy = fit.status == "left out", state.missing("idle")
        enable(ui.leaveOutButton, busy or (_("It is left out already.") if is_out else None))
        gone = None if self.panel.specimens.opened else _("Open the specimens again first.")
        enable(ui.keepMisfitButton, busy or (gone if is_out else _("It is kept already.")))

    def _leave_out(self) -> None:
        assert self._fit is not None
        self.logic.leaveOut(self._fit.name)

    def _keep(self) -> None:
        job, ensemble = self.panel.specimens.opened, self.logic.getEnsemble()
        assert job is not None and ensemble is not None and self._fit is not None
        name = self._fit.name
        others = [fit.name for fit in ensemble.fits if fit.remark == BY_CHOICE and fit.name != name]
        options = replace(job.options, keep=[*job.options.keep, name], leave_out=others)
        self.panel.specimens.start(replace(job, options=options))


def _picture(fit: SpecimenFit) -> str:
    if fit.picture is None:
        return ""
    return f'<img src="data:image/png;base64,{base64.b64encode(as_png(fit.picture)).decode()}">'


def _summary(fit: SpecimenFit) -> str:
    figures = _(
        "{distance:.2f} mm apart, {missed:.1%} missed, strain {strain:.2%}, stretch {stretch:.2f}."
    )
    lines = [figures.format(**vars(fit))] * (fit.picture is not None)
    return " ".join(lines + [f"It {fit.remark}."] * bool(fit.remark))
