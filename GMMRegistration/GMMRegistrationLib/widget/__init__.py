"""The GMMRegistration panel: one class for each of its sections."""

from GMMRegistrationLib.widget.panel import GMMRegistrationWidget

__all__ = ["GMMRegistrationWidget"]
