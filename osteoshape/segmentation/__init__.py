"""Segmenting with the knee prior, from strokes or with a learnt prior: arrays in, arrays out."""
