"""Cameras, rigid motion, meshes and volumes: arrays in, arrays out."""
