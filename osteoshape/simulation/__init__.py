"""Radiographs, CTs and motion with a known truth: arrays in, arrays out."""
