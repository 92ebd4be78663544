"""Find where shapes vary, from MRML nodes to MRML nodes."""

from LocalizedComponentsLib.logic import LocalizedComponentsLogic

__all__ = ["LocalizedComponentsLogic"]
