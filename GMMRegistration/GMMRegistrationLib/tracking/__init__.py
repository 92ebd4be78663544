"""Tracking jobs, undo for their results, and plots of them."""
