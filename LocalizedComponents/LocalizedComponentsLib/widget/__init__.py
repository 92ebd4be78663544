"""The LocalizedComponents panel: one class for each of its sections."""

from LocalizedComponentsLib.widget.panel import LocalizedComponentsWidget

__all__ = ["LocalizedComponentsWidget"]
