"""What the browser shows of a bone in each frame, with stock nodes alone."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import slicer
from slicer.util import NodeModify
from vtkmodules.vtkCommonCore import vtkCollection

from osteoshape.arrays import Floats
from osteoshape.scene.nodes import Node, is_a, remove_node
from osteoshape.scene.sequences import remove_item, set_item

_UNSURE_OPACITY = 0.4


class Shown(NamedTuple):
    """A frame's pose in RAS, or None to hide the bone there."""

    frame: int
    matrix: Floats | None
    sure: bool = False


@dataclass(frozen=True)
class Playback:
    """A sequence of transforms, and one of display nodes that hides the bone where it has none.

    `looks` has an item only where the look changes, so it stays small and quick to save.
    """

    browser: Node
    poses: Node
    transform: Node
    looks: Node
    display: Node

    def reset(self) -> None:
        """Join the browser, with no pose in any frame."""
        self.poses.RemoveAllDataNodes()
        self.looks.RemoveAllDataNodes()
        self._start_look(0, 0.0)
        self.browser.AddProxyNode(self.display, self.looks, False)
        self.browser.AddProxyNode(self.transform, self.poses, False)
        # By default a frame without a pose would keep the pose of an earlier one.
        self.browser.SetMissingItemMode(self.poses, self.browser.MissingItemSetToDefault)
        self._allow_for_no_poses()

    def show(self, shown: Iterable[Shown]) -> None:
        """It is quickest for many frames in rising order."""
        item, opacities = slicer.vtkMRMLLinearTransformNode(), {}
        for frame, matrix, sure in shown:
            if matrix is None:
                remove_item(self.poses, frame)
            else:
                item.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(matrix))
                set_item(self.poses, frame, item)
            opacities[frame] = 0.0 if matrix is None else 1.0 if sure else _UNSURE_OPACITY
        # Consecutive frames have the same difference from their place in the list.
        runs = groupby(enumerate(opacities), lambda at: (at[1] - at[0], opacities[at[1]]))
        for (_, opacity), run in runs:
            self._set_opacity([frame for _, frame in run], opacity)
        self._allow_for_no_poses()

    def preview(self, matrix: Floats) -> None:
        """Show the bone translucent at this pose, until the browser next updates."""
        self.transform.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(matrix))
        self.display.SetOpacity(_UNSURE_OPACITY)

    def set_visible(self, visible: bool) -> None:
        """The browser overwrites the display node, so each stored one must change too."""
        for index in range(self.looks.GetNumberOfDataNodes()):
            self.looks.GetNthDataNode(index).SetVisibility3D(visible)
        self.looks.StorableModified()
        self.display.SetVisibility3D(visible)

    def _allow_for_no_poses(self) -> None:
        """Slicer logs errors when it plays an empty sequence, and cannot read one back."""
        has_poses = self.poses.GetNumberOfDataNodes() > 0
        self.browser.SetPlayback(self.poses, has_poses)
        if not has_poses:
            remove_node(self.poses.GetStorageNode())
            self.transform.CopyContent(slicer.vtkMRMLLinearTransformNode())

    def _set_opacity(self, run: list[int], opacity: float) -> None:
        if all(opacity == self._opacity(frame) for frame in run):
            return
        following = self._opacity(run[-1] + 1)
        for frame in run[1:]:
            remove_item(self.looks, frame)
        self._start_look(run[0], opacity)
        self._start_look(run[-1] + 1, following)

    def _opacity(self, frame: int) -> float:
        look = self.looks.GetDataNodeAtValue(str(frame), False)
        return float(look.GetOpacity() if look.GetVisibility() else 0.0)

    def _start_look(self, frame: int, opacity: float) -> None:
        if frame > 0 and opacity == self._opacity(frame - 1):
            remove_item(self.looks, frame)
            return
        look = slicer.vtkMRMLModelDisplayNode()
        look.CopyContent(self.display)
        look.SetVisibility(opacity > 0)
        look.SetOpacity(opacity or _UNSURE_OPACITY)
        set_item(self.looks, frame, look)


@contextmanager
def changing_poses(browser: Node) -> Iterator[None]:
    """Have the browser show many changes at once, and leave its volumes alone.

    It would otherwise copy the same X-ray frames again, and each view would resample them.
    """
    frame = browser.GetSelectedItemNumber()
    sequences: Any = vtkCollection()
    browser.GetSynchronizedSequenceNodes(sequences, True)
    playing = filter(browser.GetPlayback, sequences)
    volumes = [each for each in playing if is_a(browser.GetProxyNode(each), "vtkMRMLVolumeNode")]
    _play_silently(browser, volumes, False)
    try:
        with NodeModify(browser):
            yield
    finally:
        _play_silently(browser, volumes, True)
        if browser.GetSelectedItemNumber() != frame:
            browser.Modified()


def _play_silently(browser: Node, sequences: list[Node], on: bool) -> None:
    was_silent = browser.StartModify()
    for sequence in sequences:
        browser.SetPlayback(sequence, on)
    browser.SetDisableModifiedEvent(was_silent)
