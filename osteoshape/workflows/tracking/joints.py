"""The joints' curves of a tracked trial, and the files that hold them."""

from dataclasses import dataclass
from pathlib import Path

from osteoshape.errors import InputError
from osteoshape.io.files.atomic import atomic_folder, write_text
from osteoshape.io.files.ledger import is_result
from osteoshape.io.files.reading import guards_inputs
from osteoshape.io.output.kinematics import write_joint_files
from osteoshape.kinematics.analysis import Motion
from osteoshape.workflows.tracking.names import KINEMATICS_REPORT, REPORT


@dataclass(frozen=True, eq=False)
class KinematicsResult(Motion):
    """The joints of a trial, as `TrackingResult.kinematics` returns them.

    Attributes
    ----------
    joints : list of Joint
        Each has a `name`, its `frames` (n,), their `status`, and `curves` by column name. A curve
        has `values` and `sd`, both (n,), in degrees or millimetres, and NaN where a bone is lost.
    axes : dict of str to (4, 4) array
        By bone, the pose from anatomical coordinates to the model's.
    contact : Contact or None
        The closest points and gaps of the tibiofemoral joint.
    replacement : Replacement or None
        A knee replacement's `lowest` points and its `centre_of_rotation`.
    joint_spaces, helical_axes : list
        One for each joint, where the trial or `with_joints` asks for them.
    notes : list of str
        Why a joint has no clinical angles, and what its curves rest on.

    Examples
    --------
    >>> motion = osteoshape.read_tracking("knee/trial.toml", "knee/reference.csv").kinematics()
    >>> flexion = motion.joints[0].curves["flexion_deg"].values
    >>> np.diff(flexion).round()
    array([3., 3.])
    >>> motion.save("angles")
    """

    title: str = ""

    def summary(self) -> list[str]:
        """A line for each joint, and then the notes."""
        lines = []
        for joint in self.joints:
            line = f"{joint.name}: {joint.ok.sum()} of {len(joint.frames)} frames ok"
            if joint.ok.any() and joint.type:
                angles = joint.curves[joint.main_angle].values[joint.ok]
                name = joint.main_angle.removesuffix("_deg").replace("_", " ")
                line += f", {name} from {angles.min():z.1f}° to {angles.max():z.1f}°"
            lines.append(line)
        if self.replacement and (centre := self.replacement.centre_of_rotation) is not None:
            way = "lateral" if centre[0] > 0 else "medial"
            lines.append(f"The centre of rotation is {abs(centre[0]):.0f} mm {way} of the tray's.")
        return [*lines, *self.notes]

    @guards_inputs
    def save(self, folder: str | Path) -> None:
        """Write what `osteoshape kinematics` writes: the table, the axes and a report."""
        from osteoshape.report.kinematics.page import without_curves, write_kinematics_report

        if not self.joints:
            raise InputError("a joint needs two bones, and the trial has one")
        with atomic_folder(Path(folder), "kinematics") as staging:
            write_joint_files(staging, self, Path(folder))
            write_kinematics_report(staging / KINEMATICS_REPORT, self, self.title)
            if is_result(report := Path(folder, REPORT)) and (
                page := without_curves(report.read_text(encoding="utf-8"), KINEMATICS_REPORT)
            ):
                write_text(staging / REPORT, page)
