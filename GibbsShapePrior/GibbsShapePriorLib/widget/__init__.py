"""The panel. Only this package knows of Qt."""

from GibbsShapePriorLib.widget.panel import GibbsShapePriorWidget

__all__ = ["GibbsShapePriorWidget"]
