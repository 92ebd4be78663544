"""Shows a trial in Slicer's views, through MRML nodes alone."""

from GMMRegistrationLib.views.trial_views import TrialViews

__all__ = ["TrialViews"]
