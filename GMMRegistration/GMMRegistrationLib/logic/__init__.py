"""What the panel and the Python console call. `docs/tasks/scripting.md` is its manual."""

from GMMRegistrationLib.logic.files import FileLogic
from GMMRegistrationLib.logic.rig import RigLogic


class GMMRegistrationLogic(FileLogic, RigLogic):
    """Tracks bones through the frames in a scene. All its state is in the scene's nodes.

    Views and bones go by name, and frames by number from 0. Poses are those of `poses.csv`.
    """
