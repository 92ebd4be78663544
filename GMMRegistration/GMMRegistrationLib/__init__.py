"""Track bones and implants through fluoroscopy, from MRML nodes to MRML nodes."""

from GMMRegistrationLib.logic import GMMRegistrationLogic

__all__ = ["GMMRegistrationLogic"]
