"""A small U-Net (Ronneberger et al. 2015) that tells bone from all else in a CT.

It does not name bones, so it needs to see only a few centimetres, in any orientation.
`train_knee_prior.py` learns its weights, by running `logits` on other `Operations`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg.blas import sgemm

from osteoshape.arrays import Array, Floats

VOXEL_MM = 1.2
CORE_MM = 2.5  # The second output is the bone below this depth, which keeps neighbours apart.
MULTIPLE = 8  # Of voxels along each axis.
# Each layer's kernel width, stride, and channels in and out.
LAYERS = {
    "stem": (4, 2, 1, 16),
    "fine": (3, 1, 16, 16),
    "to_middle": (2, 2, 16, 32),
    "middle": (3, 1, 32, 32),
    "to_coarse": (2, 2, 32, 48),
    "coarse": (3, 1, 48, 48),
    "coarse_again": (3, 1, 48, 48),
    "from_coarse": (1, 1, 48, 8 * 32),
    "middle_again": (3, 1, 32, 32),
    "from_middle": (1, 1, 32, 8 * 16),
    "fine_again": (3, 1, 16, 16),
    "mix": (1, 1, 16, 32),
    "output": (1, 1, 32, 8 * 2),
}


class Operations:
    """On arrays (z, y, x, channels). A layer's weights are (width³ · in, out), then its bias."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.weights = weights

    def convolve(self, name: str, values: Any) -> Any:
        width, stride, _, channels = LAYERS[name]
        weights, margin = self.weights[name], (width - stride) // 2
        padded = np.pad(values, [(margin, margin)] * 3 + [(0, 0)]) if margin else values
        # Each plane's windows are copied once, and give their share of every plane of the result.
        windows = sliding_window_view(padded, (width, width), axis=(1, 2))[:, ::stride, ::stride]
        matrices = weights[:-1].reshape(width, -1, channels)
        result = np.empty((len(values) // stride, *windows.shape[1:3], channels), np.float32)
        result[:] = weights[-1]
        for z, plane in enumerate(np.moveaxis(windows, 3, -1)):
            rows = plane.reshape(-1, matrices.shape[1])
            for depth in range(z % stride, width, stride):
                if 0 <= (target := (z - depth) // stride) < len(result):
                    out = result[target].reshape(-1, channels)
                    sgemm(1, matrices[depth].T, rows.T, 1, out.T, overwrite_c=True)
        return result

    def rectify(self, values: Any) -> Any:
        return np.maximum(values, 0, out=values)

    def unfold(self, values: Any) -> Any:
        """Deal the channels out to eight voxels of half the size."""
        z, y, x, _ = values.shape
        cubes = values.reshape(z, y, x, 2, 2, 2, -1).transpose(0, 3, 1, 4, 2, 5, 6)
        return cubes.reshape(2 * z, 2 * y, 2 * x, -1)


def network_input(units: Array) -> Floats:
    """Hounsfield units, compressed so that fat and muscle differ by as much as two bones do."""
    scaled = np.clip(units, -1000, 2000, dtype=np.float32) / 150
    return np.asarray(np.arcsinh(scaled)[..., None])


def logits(on: Operations, values: Any) -> Any:
    """The log-odds of bone and of its core, from `network_input`."""

    def layer(name: str, values: Any) -> Any:
        return on.rectify(on.convolve(name, values))

    def residual(name: str, values: Any) -> Any:
        return values + layer(name, values)

    fine = residual("fine", layer("stem", values))
    middle = residual("middle", layer("to_middle", fine))
    coarse = residual("coarse_again", residual("coarse", layer("to_coarse", middle)))
    middle = residual("middle_again", middle + on.unfold(on.convolve("from_coarse", coarse)))
    fine = residual("fine_again", fine + on.unfold(on.convolve("from_middle", middle)))
    return on.unfold(on.convolve("output", layer("mix", fine)))
