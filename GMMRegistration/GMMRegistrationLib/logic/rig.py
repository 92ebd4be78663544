"""The part of the Logic that comes before any trial."""

from collections.abc import Sequence
from pathlib import Path

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.io.files.reading import FilePath
from osteoshape.io.images.grey import to_grey
from osteoshape.scene.images.drawings import labelled_pixels
from osteoshape.scene.images.frames import read_frames
from osteoshape.scene.jobs.rig import Measured, measure_beads, measure_grid
from osteoshape.scene.nodes import Node, describe, is_a
from osteoshape.worker import FunctionJob, run_job


class RigLogic:
    """Measures a camera's distortion and calibration, into a folder of its own."""

    def measureDistortion(self, grid: FilePath, folder: FilePath) -> Measured:
        """Write an undistortion table from the file of a grid's image."""
        [measured] = run_job(self.createGridJob(grid, folder))
        return measured

    def createGridJob(self, grid: FilePath, folder: FilePath) -> FunctionJob[Measured]:
        return FunctionJob(measure_grid, Path(grid).absolute(), Path(folder).absolute())

    def calibrate(
        self,
        image: Node,
        beads: FilePath,
        points: Node,
        folder: FilePath,
        undistortion: FilePath | None = None,
        units: str | None = None,
        moreImages: Sequence[tuple[Node, Node]] = (),
    ) -> Measured:
        """Calibrate a camera from the volume `image` and the table of bead positions `beads`.

        `points` are markups on the image that are labelled with beads' names. `moreImages` are
        further pairs of a volume and its points, with the object in other poses.
        """
        job = self.createBeadsJob(image, beads, points, folder, undistortion, units, moreImages)
        [measured] = run_job(job)
        return measured

    def createBeadsJob(
        self,
        image: Node,
        beads: FilePath,
        points: Node,
        folder: FilePath,
        undistortion: FilePath | None = None,
        units: str | None = None,
        moreImages: Sequence[tuple[Node, Node]] = (),
    ) -> FunctionJob[Measured]:
        return FunctionJob(
            measure_beads,
            image=_one_image(image),
            beads=Path(beads).absolute(),
            identified=labelled_pixels(points, image),
            folder=Path(folder).absolute(),
            undistortion=Path(undistortion).absolute() if undistortion else None,
            units=units,
            more_images=[(_one_image(each), labelled_pixels(on, each)) for each, on in moreImages],
        )


def _one_image(volume: Node) -> Array:
    if not is_a(volume, "vtkMRMLScalarVolumeNode") or len(frames := read_frames(volume)) != 1:
        raise InputError(f"{describe(volume)} is not one image")
    return to_grey(frames[0])
