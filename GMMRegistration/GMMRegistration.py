"""The file that 3D Slicer loads. It finds the module's classes here by their names."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

# In a checkout the shared package is one folder up, which Slicer does not put on the path.
_ABOVE = Path(__file__).resolve().parents[1]
if (_ABOVE / "osteoshape").is_dir() and str(_ABOVE) not in sys.path:
    sys.path.insert(0, str(_ABOVE))

# ruff: noqa: E402
from GMMRegistrationLib import GMMRegistrationLogic
from GMMRegistrationLib.widget import GMMRegistrationWidget

from osteoshape.geometry.rigid import pose_error
from osteoshape.io.poses import read_poses
from osteoshape.panels.sample_data import register_demo, run_to_end, show_panel
from osteoshape.scene.jobs.tracking import load_trial
from osteoshape.worker import FunctionJob
from osteoshape.workflows.simulation import simulate_trial

__all__ = [
    "GMMRegistration",
    "GMMRegistrationLogic",
    "GMMRegistrationTest",
    "GMMRegistrationWidget",
]


class GMMRegistration(ScriptedLoadableModule):  # type: ignore[misc]
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("GMM Registration")
        parent.categories = [translate("qSlicerAbstractCoreModule", "OsteoShape")]
        parent.dependencies = ["SampleData", "Sequences"]
        parent.contributors = ["The OsteoShape contributors"]
        parent.helpText = _(
            "Tracks bones and implants through single-plane or biplane fluoroscopy. "
            "It needs calibrated, undistorted frames, and a model or segment of each bone. "
            "Work down the panel, or press <i>Load demo</i> to try it on a simulated knee."
        )
        parent.acknowledgementText = _(
            "The demo's knee is derived from the Auckland Bioengineering Institute's lower-limb "
            "model (MPL-2.0). This is research software, not a medical device."
        )

    def setup(self) -> None:
        """Slicer calls this once the dependencies have loaded."""
        register_demo(self, _("Simulated knee fluoroscopy"))


class GMMRegistrationTest(ScriptedLoadableModuleTest):  # type: ignore[misc]
    """Adds a trial to the scene, and leaves what is there alone."""

    def runTest(self) -> None:
        self.test_a_simulated_femur_is_tracked_close_to_its_true_poses()

    def test_a_simulated_femur_is_tracked_close_to_its_true_poses(self) -> None:
        panel = show_panel("GMMRegistration")
        with TemporaryDirectory() as folder:
            [path] = run_to_end(
                panel, FunctionJob(simulate_trial, Path(folder), frames=3, size=384)
            )
            [trial] = run_to_end(panel, FunctionJob(load_trial, path))
            reference = read_poses(path.with_name("reference.csv"))
        truth = [fit for fit in reference if fit.bone == "femur"]
        logic = panel.logic
        logic.addTrial(trial)
        job = logic.createJob([fit.frame for fit in truth], ["femur"])
        for fits in run_to_end(panel, job):
            logic.applyFits(job, fits)

        [centre] = (bone.mesh.centre for bone in trial.bones if bone.name == "femur")
        for fit in truth:
            pose = logic.getPose("femur", fit.frame)
            assert pose is not None and fit.pose is not None, f"lost in frame {fit.frame}"
            mm, degrees = pose_error(pose, fit.pose, centre)
            self.assertLess(mm, 1)
            self.assertLess(degrees, 2)
        self.delayDisplay(_("Test passed"))
