"""A bone's motion and fit by frame, as a Slicer plot."""

import numpy as np

from GMMRegistrationLib.scene_bone import SceneBone
from GMMRegistrationLib.scene_trial import SceneTrial
from osteoshape.errors import InputError
from osteoshape.report.history import History
from osteoshape.scene.charts import draw_chart
from osteoshape.scene.nodes import Node, plain_name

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
    frames = np.array([fit.frame for fit in history.fits], float)
    column = PLOTTED.index(quantity)
    if column < 2:
        curves = dict(zip("xyz", history.motion()[:, column].T, strict=True))
    else:
        curves = {quantity: history.quality()[:, column - 2]}
    axes = "Frame", _AXIS_TITLES[quantity]
    by_frame = {name: (frames, values) for name, values in curves.items()}
    return draw_chart(trial.node, "tracking", plain_name(bone.name), axes, by_frame)
