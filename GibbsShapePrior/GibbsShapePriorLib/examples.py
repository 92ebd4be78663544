"""The half of the Logic that holds the examples and the settings."""

from dataclasses import dataclass, replace

import slicer

from osteoshape.errors import InputError
from osteoshape.gibbs.options import PriorOptions, SegmentOptions
from osteoshape.scene.folders import put_in_folder
from osteoshape.scene.images.grids import VoxelBox, segments_of
from osteoshape.scene.jobs.priors import LearnJob
from osteoshape.scene.nodes import Node, Scene, add_node, is_a, referenced_nodes, remove_node
from osteoshape.scene.sequences import browser_of
from osteoshape.scene.storage.parameters import (
    add_parameter_node,
    load_fields,
    module_node,
    store_fields,
)
from osteoshape.segmentation.labels import BACKGROUND, UNMARKED, is_background

FOLDER = "Gibbs Shape Prior"
EXAMPLES = FOLDER, "Examples"
_EXAMPLE = "example"


@dataclass(frozen=True)
class ExampleSettings:
    scribbles: bool = False


class Examples:
    def __init__(self, scene: Scene = None) -> None:
        self.scene = slicer.mrmlScene if scene is None else scene

    def getParameterNode(self) -> Node:
        return module_node(self.scene, "GibbsShapePrior")

    def setOptions(self, options: PriorOptions | SegmentOptions | ExampleSettings) -> None:
        """Set `PriorOptions` or `SegmentOptions`. Learning and segmenting share one seed."""
        store_fields(self.getParameterNode(), options)

    def addExample(self, image: Node, segmentation: Node) -> None:
        """Add an image and its segmentation. Of a sequence, the shown frame is copied."""
        VoxelBox.of(image)
        segments_of(segmentation)
        if (image, segmentation) in self.getExamples():
            raise InputError("this example is already in the list")
        example = add_parameter_node(self.scene, "prior example")
        example.SetNodeReferenceID("image", _held_still(image).GetID())
        frame = browser_of(image) or browser_of(segmentation)
        example.SetNodeReferenceID("labels", _held_still(segmentation, frame).GetID())
        self.getParameterNode().AddNodeReferenceID(_EXAMPLE, example.GetID())

    def getExamples(self) -> list[tuple[Node, Node]]:
        """Each image with its segmentation. Deleting either node drops the example."""
        return list(map(_pair, self._examples()))

    def removeExample(self, index: int) -> None:
        remove_node(self._examples()[index])

    def createLearnJob(self) -> LearnJob:
        if not (examples := self.getExamples()):
            raise InputError("add an image and its segments as an example first")
        settings = self.getParameterNode()
        scribbles = load_fields(settings, ExampleSettings).scribbles
        values = label_values([node for _, node in examples])
        blank = UNMARKED if scribbles else BACKGROUND
        labels = [VoxelBox.of(image).labels(node, values, blank) for image, node in examples]
        if scribbles and not any((each == BACKGROUND).any() for each in labels):
            raise InputError("scribble on the background too, in a segment named background")
        images = [VoxelBox.of(image).picture(image) for image, _ in examples]
        options = replace(load_fields(settings, PriorOptions), label_kind="classes")
        return LearnJob(labels, images, values, options, scribbles)

    def _examples(self) -> list[Node]:
        return [n for n in referenced_nodes(self.getParameterNode(), _EXAMPLE) if all(_pair(n))]


def label_values(segmentations: list[Node]) -> dict[str, int]:
    """A number from 1 for each segment's name but the background's."""
    names = [segment.GetName() for node in segmentations for segment in segments_of(node)]
    classes = dict.fromkeys(name for name in names if not is_background(name))
    return {name: value for value, name in enumerate(classes, 1)}


def _pair(example: Node) -> tuple[Node, Node]:
    return example.GetNodeReference("image"), example.GetNodeReference("labels")


def _held_still(node: Node, browser: Node = None) -> Node:
    if (browser := browser or browser_of(node)) is None:
        return node
    name = f"{node.GetName()} frame {browser.GetSelectedItemNumber()}"
    copy = add_node(node.GetScene(), node.GetClassName(), name)
    copy.CopyContent(node)
    copy.SetAndObserveTransformNodeID(node.GetTransformNodeID())
    # Without a display node of its own, it would get a visible one when the scene is reopened.
    copy.CreateDefaultDisplayNodes()
    if is_a(copy, "vtkMRMLSegmentationNode"):
        copy.SetDisplayVisibility(False)
    put_in_folder(EXAMPLES, copy)
    return copy
