"""Priors that are learnt from examples: training them, and segmenting and sampling with them."""
