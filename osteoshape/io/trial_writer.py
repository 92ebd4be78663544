"""A simulated knee, written as an ordinary trial."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

from osteoshape.arrays import Array
from osteoshape.io.calibration import write_camera
from osteoshape.io.files.atomic import atomic_folder, write_text
from osteoshape.io.files.ledger import LEDGER
from osteoshape.io.images.label_names import write_labels
from osteoshape.io.images.rasters import Raster
from osteoshape.io.images.volumes import image_of, write_volume
from osteoshape.io.poses import write_poses
from osteoshape.io.shipped import shipped_knee
from osteoshape.io.trials.saving import TRIAL_FILE, require_no_users_files
from osteoshape.registration.fit import Fit, Status
from osteoshape.simulation.knee import SimulatedTrial, simulate_knee
from osteoshape.simulation.motion import MOST_FLEXION

REFERENCE_FILE = "reference.csv"
_DEMO_DEGREES_PER_FRAME = 3.0

_HEADER = """\
# A simulated knee. To track your own recording, copy this file beside your data, edit it, and run
#     osteoshape track trial.toml -o results
# Paths are relative to this file, and lengths are millimetres.
# reference.csv holds the simulation's exact poses. Tracking does not read it.
# No pose is given: each bone is searched for.

side = "{side}"  # It decides the signs of the joint angles.
# rate = 100  # Optional: frames a second, for times in the results.
# frames = [0, 2]  # Optional: the first and the last frame to track.
"""
_VIEW = """
[[view]]  # One for each camera.
calibration = "{name}.txt"  # MayaCam 2.0, as XMALab exports it.
frames = "{name}"  # A folder of undistorted images, or one multi-frame file.
"""
_BONE = """
[[bone]]  # One for each bone or implant.
name = "{name}"  # A femur, tibia and patella get anatomical axes by their names.
model = "bones.nrrd"  # A label map, or a mesh such as an STL file.
label = {label}  # The bone's value in a label map.
ct = "ct.nrrd"  # Optional: the scan that was segmented. Its grey values make poses more exact.
"""


def simulate_demo(folder: Path, frames: int, size: int) -> SimulatedTrial:
    """The shipped knee, once it is certain that `folder` can take it."""
    require_no_users_files(folder)
    flexion = min(_DEMO_DEGREES_PER_FRAME * (frames - 1), MOST_FLEXION)
    return simulate_knee(shipped_knee(), frames=frames, flexion=flexion, size=size)


def write_simulated_trial(folder: Path, knee: SimulatedTrial) -> Path:
    """Write a trial and its exact poses. Returns the trial file.

    `folder` must be new, or empty, or hold an earlier simulation that nobody has changed.
    """
    require_no_users_files(folder)
    with atomic_folder(folder, "simulation") as staging:
        _write_files(staging, knee)
    return folder / TRIAL_FILE


def holds_simulation(folder: Path) -> bool:
    return (folder / LEDGER).is_file() and (folder / REFERENCE_FILE).is_file()


def _write_files(folder: Path, knee: SimulatedTrial) -> None:
    views = [f"cam{number + 1}" for number in range(len(knee.cameras))]
    write_text(folder / TRIAL_FILE, _trial_text(knee, views))
    frames = range(len(knee.frames[0]))
    truth = [Fit(n, name, Status.OK, knee.poses[name][n]) for n in frames for name in knee.tracked]
    write_poses(folder / REFERENCE_FILE, truth)
    with ThreadPoolExecutor() as pool:
        grid, names = Raster(image_of(knee.labels), placed=True), dict(enumerate(knee.surfaces, 1))
        jobs = [
            pool.submit(write_volume, folder / "ct.nrrd", knee.ct),
            pool.submit(write_labels, folder / "bones.nrrd", grid, knee.labels.voxels, names),
        ]
        for view, camera, images in zip(views, knee.cameras, knee.frames, strict=True):
            write_camera(folder / f"{view}.txt", camera)
            (folder / view).mkdir()
            jobs += [
                pool.submit(_write_png, folder / view / f"{n:03}.png", images[n]) for n in frames
            ]
    for job in jobs:
        job.result()


def _write_png(path: Path, image: Array) -> None:
    Image.fromarray(image).save(path, compress_level=1)


def _trial_text(knee: SimulatedTrial, views: list[str]) -> str:
    bones = [_BONE.format(name=name, label=n) for n, name in enumerate(knee.tracked, 1)]
    return "".join([_HEADER.format(side=knee.side), *(_VIEW.format(name=v) for v in views), *bones])
