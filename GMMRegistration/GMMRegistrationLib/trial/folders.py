"""Where a trial's nodes are listed in the Data module."""

from typing import Literal

from osteoshape.scene.folders import put_in_folder
from osteoshape.scene.nodes import Node


def list_with_trial(
    browser: Node, group: Literal["Views", "Bones", "Results"], *nodes: Node
) -> None:
    """A trial's folder is named after its browser."""
    put_in_folder(("GMM Registration", browser.GetName(), group), *nodes)
