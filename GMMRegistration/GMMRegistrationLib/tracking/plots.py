"""A bone's motion and fit by frame, as a Slicer plot."""

import numpy as np

from GMMRegistrationLib.bones.scene_bone import SceneBone
from GMMRegistrationLib.trial.folders import list_with_trial
from GMMRegistrationLib.trial.scene_trial import SceneTrial
from osteoshape.errors import InputError
from osteoshape.registration.fit import Status
from osteoshape.report.tracking.history import History
from osteoshape.scene.charts import draw_chart
from osteoshape.scene.nodes import Node, plain_name, referenced_nodes

_AXIS_TITLES = {
    "translation": "Shift of the centre (mm)",
    "rotation": "Turn (degrees)",
    "support": "Support (%)",
    "residual": "Residual (mm)",
}
PLOTTED = tuple(_AXIS_TITLES)


def plot_bone(trial: SceneTrial, bone: SceneBone, quantity: str) -> Node:
    if quantity not in PLOTTED:
        raise InputError(f"{quantity!r} cannot be plotted; choose from {', '.join(PLOTTED)}")
    history = History(bone.to_bone(), bone.results.fits(), {})
    column = PLOTTED.index(quantity)
    if column < 2:
        names, known = ["x", "y", "z"], history.motion()[:, column]
    else:
        names, known = [quantity], history.quality()[:, column - 2, None]
    frames = np.arange(bone.table.GetNumberOfRows(), dtype=float)
    values = np.full((len(frames), len(names)), np.nan)
    values[[fit.frame for fit in history.fits]] = known
    curves = {name: (frames, each) for name, each in zip(names, values.T, strict=True)}
    # The series stays even when it is empty, since Slicer is slow to remove nodes.
    unsure = [fit.frame for fit in history.fits if fit.status != Status.OK]
    curves["not ok"] = frames[unsure].repeat(len(names)), values[unsure].ravel()
    axes = "Frame", _AXIS_TITLES[quantity]
    chart = draw_chart(trial.node, "tracking", plain_name(bone.name), axes, curves)
    # Frames without a pose must be there to be clicked too.
    chart.SetXAxisRangeAuto(False)
    chart.SetXAxisRange(0, max(len(frames) - 1, 1))
    show_as_marks(referenced_nodes(chart, "plotSeries")[-1])
    list_with_trial(trial.browser, "Results", chart)
    return chart


def show_as_marks(series: Node) -> None:
    """Draw a series as separate marks, for the frames that are not ok."""
    series.SetLineStyle(series.LineStyleNone)
    series.SetColor(0.9, 0.62, 0)
    series.SetMarkerSize(8)
