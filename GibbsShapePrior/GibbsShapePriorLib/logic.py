"""What the panel and the Python console call. `docs/tutorials/segmenting.md` is its manual."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import slicer

from GibbsShapePriorLib.examples import EXAMPLES, FOLDER, Examples, label_values
from GibbsShapePriorLib.potentials import plot_offsets
from GibbsShapePriorLib.target import Source, Target
from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.geometry.spaces import to_ras
from osteoshape.geometry.volume import Volume
from osteoshape.gibbs.options import SegmentOptions
from osteoshape.io.files.reading import FilePath
from osteoshape.io.models.priors import read_prior, write_prior
from osteoshape.scene.folders import put_in_folder
from osteoshape.scene.images.grids import VoxelBox
from osteoshape.scene.jobs.priors import (
    DemoScans,
    InterimSample,
    SegmentedFrame,
    SegmentJob,
    bones_in_frame,
    sample_labels,
)
from osteoshape.scene.nodes import Node, add_node, remove_node
from osteoshape.scene.sequences import sequence_of
from osteoshape.scene.storage.parameters import get_parameter, load_fields, set_parameters
from osteoshape.scene.storage.priors import add_prior, prior_of
from osteoshape.scene.storage.sent_bones import send_bones
from osteoshape.segmentation.knee.prior import KNEE_PRIOR, KneePrior
from osteoshape.segmentation.labels import BACKGROUND, UNMARKED, class_names
from osteoshape.segmentation.prior import Prior
from osteoshape.shapes.names import Side
from osteoshape.worker import FunctionJob, run_job
from osteoshape.worker.notes import note
from osteoshape.workflows.priors.learning import combine_priors, relearn_prior

UNFINISHED = "OsteoShape.Unfinished"  # Marks a sample from learning that has not ended.
_PRIORS = FOLDER, "Priors"
_JOB_PIXELS = 2**26


class GibbsShapePriorLogic(Examples):
    """Learns priors and segments with them. All its state is in the scene's nodes."""

    # Priors

    def learn(self) -> Node:
        """Learn from the examples. Returns the new prior's node, which becomes the current one."""
        for result in run_job(self.createLearnJob()):
            self.addLearned(result)
        return self.getNode("prior")

    def addLearned(self, result: InterimSample | Prior | Array) -> None:
        if isinstance(result, Prior):
            self.addPrior(result)
        elif isinstance(result, InterimSample):
            self.setSample(result.labels)
            self.getNode("sample").SetAttribute(UNFINISHED, "1")
        else:
            self.setSample(result)

    def setPriorNode(self, node: Node) -> None:
        if node is not None:
            prior_of(node)
        if node is not self.getNode("prior"):
            remove_node(self.getNode("sample"))
        self._refer("prior", node)

    def getPrior(self) -> Prior:
        if (node := self.getNode("prior")) is None:
            raise InputError("learn or load a prior first")
        return prior_of(node)

    def addPrior(self, prior: Prior, name: str | None = None) -> Node:
        self.setPriorNode(add_prior(self.scene, name or _name(prior), prior))
        put_in_folder(_PRIORS, self.getNode("prior"))
        return self.getNode("prior")

    def loadPrior(self, path: FilePath) -> Node:
        """Load a file and return its node. "shipped:knee", the default prior, has no node."""
        if str(path) == KNEE_PRIOR:
            self.setPriorNode(None)
            return None
        return self.addPrior(read_prior(Path(path)), Path(path).stem)

    def savePrior(self, path: FilePath) -> None:
        write_prior(Path(path), self.getPrior())

    def joinPriors(self, nodes: Sequence[Node]) -> Node:
        [joined] = run_job(self.createJoinJob(nodes))
        return self.addPrior(joined)

    def createJoinJob(self, nodes: Sequence[Node]) -> FunctionJob[Prior]:
        return FunctionJob(combine_priors, [prior_of(node) for node in nodes])

    def relearnAppearance(self) -> Node:
        """Make a prior with the current one's shapes and their appearance in the image."""
        [prior] = run_job(self.createRelearnJob())
        return self.addPrior(prior)

    def createRelearnJob(self) -> FunctionJob[Prior]:
        prior, image = self.getPrior(), self.getTarget().image
        picture = VoxelBox.of(image, self.getNode("region")).picture(image)
        return FunctionJob(relearn_prior, prior, picture, seed=self._options().seed)

    def sample(self) -> Node:
        """A label map drawn from the prior alone. Each call draws another."""
        [labels] = run_job(self.createSampleJob())
        self.setSample(labels)
        return self.getNode("sample")

    def createSampleJob(self) -> FunctionJob[Array]:
        drawn = get_parameter(self.getParameterNode(), "samples") or 0
        set_parameters(self.getParameterNode(), samples=drawn + 1)
        return FunctionJob(sample_labels, self.getPrior(), self._options().seed + drawn + 1)

    def setSample(self, labels: Array) -> None:
        if (node := self.getNode("sample")) is None:
            node = add_node(self.scene, "vtkMRMLLabelMapVolumeNode", "prior sample")
            put_in_folder(_PRIORS, node)
        slicer.util.updateVolumeFromArray(node, np.array(labels, np.int32, ndmin=3))
        node.RemoveAttribute(UNFINISHED)
        self._refer("sample", node)

    def getChart(self) -> Node:
        chart = plot_offsets(self.getParameterNode(), self.getPrior().field)
        put_in_folder(_PRIORS, chart)
        return chart

    # Segmenting

    def setImage(self, volume: Node) -> None:
        self._refer("image", volume)

    def setRegion(self, roi: Node) -> None:
        self._refer("region", roi)

    def setScribbles(self, segmentation: Node) -> None:
        """Give the scribbles for the image, or for the frame that it shows."""
        self.getTarget().set_scribbles(segmentation)

    def addScribbles(self) -> Node:
        """The scribbles of the image or its shown frame. New ones have a segment for each class."""
        target, names = self.getTarget(), class_names(self._segmenting_prior())
        return target.scribbles(target.shown) or target.add_scribbles(names.values())

    def getTarget(self) -> Target:
        """The image, with its `segmentation` and `uncertainty` nodes."""
        if (image := self.getNode("image")) is None:
            raise InputError("choose an image to segment first")
        return Target(image)

    def segment(self, frames: Iterable[int] | None = None) -> Node:
        """Segment the image, or these frames of its sequence, and return the segmentation node."""
        jobs, store = self.createSegmentJobs(frames)
        for found in (found for job in jobs for found in run_job(job)):
            store(found)
            note(found.segmentation.remark)
        return self.getTarget().segmentation

    def createSegmentJobs(
        self, frames: Iterable[int] | None = None
    ) -> tuple[Iterator[SegmentJob], Callable[[SegmentedFrame], None]]:
        """Jobs to run in turn, and what stores their results, whatever is chosen meanwhile.

        A long sequence takes several jobs, so that it is never copied whole.
        """
        prior, target, options = self._segmenting_prior(), self.getTarget(), self._options()
        grid, volumes = VoxelBox.of(target.image, self.getNode("region")), target.frames
        numbers = [target.shown] if frames is None else list(frames)
        if not all(0 <= number < len(volumes) for number in numbers):
            raise InputError(f"the frames are numbered 0 to {len(volumes) - 1}")
        names = class_names(prior)
        values = {name: value for value, name in names.items()}

        def job(batch: list[int]) -> SegmentJob:
            images = {number: grid.picture(volumes[number]) for number in batch}
            marked = {number: node for number in batch if (node := target.scribbles(number))}
            scribbles = {n: grid.labels(node, values, UNMARKED) for n, node in marked.items()}
            return SegmentJob(prior, images, scribbles, options)

        step = max(1, _JOB_PIXELS // math.prod(grid.size))
        jobs = (job(numbers[first : first + step]) for first in range(0, len(numbers), step))
        title = node.GetName() if (node := self.getNode("prior")) else KNEE_PRIOR
        source = Source(grid, names, title, sequence_of(target.image))
        return jobs, lambda found: target.store(found, source)

    def segmentBones(self) -> Node:
        """Segment the bones that the scribbles mark in the CT, and return the node."""
        return self._find_bones(None)

    def finishBones(self, rough: Node) -> Node:
        """Fit the segments of `rough` to the CT's cortex, and return a new segmentation node."""
        return self._find_bones(rough)

    def createBonesJob(
        self, rough: Node = None
    ) -> tuple[FunctionJob[SegmentedFrame], Callable[[SegmentedFrame], None]]:
        """A job that finishes `rough` or else follows the scribbles, and what stores its result."""
        target = self.getTarget()
        if (given := rough or target.scribbles(target.shown)) is None:
            raise InputError("add scribbles first, with a stroke in each bone")
        grid, values = VoxelBox.of(target.image, self.getNode("region")), label_values([given])
        labels = grid.labels(given, values, BACKGROUND if rough else UNMARKED)
        ct = grid.picture(target.image)
        names = {value: name for name, value in values.items() if value in labels}
        source = Source(grid, names, given.GetName(), sequence_of(target.image))
        job = FunctionJob(bones_in_frame, target.shown, ct, labels, values, rough is None)
        return job, lambda found: target.store(found, source)

    def _find_bones(self, rough: Node) -> Node:
        job, store = self.createBonesJob(rough)
        [found] = run_job(job)
        store(found)
        note(found.segmentation.remark)
        return self.getTarget().segmentation

    def sendToTracking(self, side: Side | None = None) -> None:
        """Offer the result's bones and their CT to `GMMRegistrationLogic.addSentBones`.

        If both knees were found, `side` chooses one.
        """
        send_bones(self.getTarget().bones(side))

    def addDemo(self, scans: DemoScans) -> None:
        example = self._add_volume("example knee", scans.example)
        labels = add_node(self.scene, "vtkMRMLSegmentationNode", "example bones")
        VoxelBox.of(example).fill_segmentation(labels, scans.labels.voxels, scans.names)
        labels.CreateDefaultDisplayNodes()
        labels.SetDisplayVisibility(False)  # It would pass for a result on the other knee.
        self.addExample(example, labels)
        self.setImage(self._add_volume("new knee", scans.other))
        put_in_folder(EXAMPLES, example, labels)
        put_in_folder((FOLDER, self.getNode("image").GetName()), self.getNode("image"))

    def getNode(self, role: str) -> Node:
        """The current "prior", "sample", "image" or "region", or None."""
        return self.getParameterNode().GetNodeReference(role)

    def _refer(self, role: str, node: Node) -> None:
        self.getParameterNode().SetNodeReferenceID(role, node and node.GetID())

    def _segmenting_prior(self) -> Prior | KneePrior:
        return self.getPrior() if self.getNode("prior") else KneePrior()

    def _options(self) -> SegmentOptions:
        return load_fields(self.getParameterNode(), SegmentOptions)

    def _add_volume(self, name: str, volume: Volume) -> Node:
        node = add_node(self.scene, "vtkMRMLScalarVolumeNode", name)
        node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(to_ras() @ volume.affine))
        slicer.util.updateVolumeFromArray(node, volume.voxels)
        node.CreateDefaultDisplayNodes()
        return node


def _name(prior: Prior) -> str:
    names = class_names(prior).values()
    return f"{' '.join(names) if len(names) <= 2 else 'shape'} prior"
