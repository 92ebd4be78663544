"""OsteoShape: from CT and X-rays to the motion of bones.

The names here do everything that the commands do. See docs/reference/python.md. Each is imported
when it is first used, so importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Each public name and its module. The imports below repeat them for type checkers and editors.
_MODULES = {
    "InputError": "errors",
    # Tracking, kinematics and calibrating
    "read_trial": "io.trial_file",
    "simulate_trial": "workflows.simulation",
    "track": "workflows.tracking.run",
    "TrackingResult": "workflows.tracking.result",
    "KinematicsResult": "workflows.tracking.joints",
    "read_tracking": "workflows.tracking.reading",
    "read_results": "workflows.tracking.reopening",
    "save_review": "workflows.study.review",
    "import_tracking": "workflows.tracking.reading",
    "compare_poses": "workflows.tracking.comparison",
    "track_study": "workflows.study.batch",
    "measure_distortion": "raw_frames",
    "correct_frames": "raw_frames",
    "calibrate_camera": "raw_frames",
    "convert_calibration": "workflows.calibration",
    # Segmentation
    "PriorOptions": "gibbs.options",
    "SegmentOptions": "gibbs.options",
    "learn_prior": "workflows.priors.learning",
    "read_prior": "workflows.priors.prior",
    "segment": "workflows.priors.segmenting",
    "segment_folder": "workflows.priors.segmenting",
    "segment_bones": "workflows.priors.bones",
    "finish_bones": "workflows.priors.bones",
    "sample_prior": "workflows.priors.sampling",
    "relearn_prior": "workflows.priors.learning",
    "combine_priors": "workflows.priors.learning",
    # Shapes
    "CorrespondenceOptions": "shapes.options",
    "ComponentOptions": "shapes.options",
    "read_specimens": "workflows.shapes.specimens",
    "build_shape_model": "workflows.shapes.model",
    "read_shape_model": "io.models.shape_models",
    "find_components": "workflows.shapes.components",
    "project_specimens": "workflows.shapes.projection",
    "carry_landmarks": "workflows.shapes.landmarks",
}
__all__ = list(_MODULES)

if TYPE_CHECKING:
    from osteoshape.errors import InputError as InputError
    from osteoshape.gibbs.options import PriorOptions as PriorOptions
    from osteoshape.gibbs.options import SegmentOptions as SegmentOptions
    from osteoshape.io.models.shape_models import read_shape_model as read_shape_model
    from osteoshape.io.trial_file import read_trial as read_trial
    from osteoshape.raw_frames import calibrate_camera as calibrate_camera
    from osteoshape.raw_frames import correct_frames as correct_frames
    from osteoshape.raw_frames import measure_distortion as measure_distortion
    from osteoshape.shapes.options import ComponentOptions as ComponentOptions
    from osteoshape.shapes.options import CorrespondenceOptions as CorrespondenceOptions
    from osteoshape.workflows.calibration import convert_calibration as convert_calibration
    from osteoshape.workflows.priors.bones import finish_bones as finish_bones
    from osteoshape.workflows.priors.bones import segment_bones as segment_bones
    from osteoshape.workflows.priors.learning import combine_priors as combine_priors
    from osteoshape.workflows.priors.learning import learn_prior as learn_prior
    from osteoshape.workflows.priors.learning import relearn_prior as relearn_prior
    from osteoshape.workflows.priors.prior import read_prior as read_prior
    from osteoshape.workflows.priors.sampling import sample_prior as sample_prior
    from osteoshape.workflows.priors.segmenting import segment as segment
    from osteoshape.workflows.priors.segmenting import segment_folder as segment_folder
    from osteoshape.workflows.shapes.components import find_components as find_components
    from osteoshape.workflows.shapes.landmarks import carry_landmarks as carry_landmarks
    from osteoshape.workflows.shapes.model import build_shape_model as build_shape_model
    from osteoshape.workflows.shapes.projection import project_specimens as project_specimens
    from osteoshape.workflows.shapes.specimens import read_specimens as read_specimens
    from osteoshape.workflows.simulation import simulate_trial as simulate_trial
    from osteoshape.workflows.study.batch import track_study as track_study
    from osteoshape.workflows.study.review import save_review as save_review
    from osteoshape.workflows.tracking.comparison import compare_poses as compare_poses
    from osteoshape.workflows.tracking.joints import KinematicsResult as KinematicsResult
    from osteoshape.workflows.tracking.reading import import_tracking as import_tracking
    from osteoshape.workflows.tracking.reading import read_tracking as read_tracking
    from osteoshape.workflows.tracking.reopening import read_results as read_results
    from osteoshape.workflows.tracking.result import TrackingResult as TrackingResult
    from osteoshape.workflows.tracking.run import track as track
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
