"""Finishing a fit on the grey values of a CT."""
