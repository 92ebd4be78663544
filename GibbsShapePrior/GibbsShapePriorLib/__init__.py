"""Learn shape priors and segment with them, from MRML nodes to MRML nodes."""

from GibbsShapePriorLib.logic import GibbsShapePriorLogic

__all__ = ["GibbsShapePriorLogic"]
