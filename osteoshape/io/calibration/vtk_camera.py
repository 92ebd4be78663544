"""Autoscoper's vtkCamera JSON. Its view angle spans the width and the height alike."""

import json
from typing import Any

import numpy as np

from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.io.calibration.model import Calibration, as_size, intrinsic, json_numbers

_SCHEMA = "https://autoscoperm.slicer.org/vtkCamera-schema-1.0.json"


def parse_vtk_camera(fields: dict[str, Any]) -> Calibration:
    if fields.get("version", 1) not in (1, "1.0"):
        raise InputError("only version 1.0 of vtkCamera JSON is known")
    source, focus, up = (
        json_numbers(fields, key, 3) for key in ("camera-position", "focal-point", "view-up")
    )
    angle, width, height = (
        json_numbers(fields, key, 1)[0] for key in ("view-angle", "image-width", "image-height")
    )
    if not 0 < angle < 180:
        raise InputError("'view-angle' must be between 0 and 180 degrees")
    forward = focus - source
    right = np.cross(forward, up)
    if not np.linalg.norm(right) > 1e-6 * np.linalg.norm(forward) * np.linalg.norm(up):
        raise InputError("'view-up' must cross the line from 'camera-position' to 'focal-point'")
    axes = np.array([right, np.cross(forward, right), forward])
    rotation = axes / np.linalg.norm(axes, axis=1, keepdims=True)
    spread = 2 * np.tan(np.radians(angle) / 2)
    matrix = intrinsic(width / spread, height / spread, (width - 1) / 2, (height - 1) / 2)
    return Calibration(Camera(matrix, rotation, -rotation @ source, *as_size(width, height)))


def vtk_camera_text(camera: Camera) -> str:
    reach = max(float(np.linalg.norm(camera.t)), 1000.0)
    fields = {
        "@schema": _SCHEMA,
        "version": 1.0,
        "camera-position": camera.source.tolist(),
        "focal-point": (camera.source + reach * camera.R[2]).tolist(),
        "view-up": (-camera.R[1]).tolist(),
        "view-angle": np.degrees(2 * np.arctan(camera.height / camera.K[1, 1] / 2)),
        "image-width": camera.width,
        "image-height": camera.height,
        "clipping-range": [0.1, 2 * reach],
    }
    return json.dumps(fields, indent=2) + "\n"
