"""A pixel classifier that places the borders at full size, given the cells' probabilities."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from osteoshape.arrays import Array, Bools, Floats, Ints
from osteoshape.segmentation.features.cells import interpolated, nearest
from osteoshape.segmentation.features.channels import pixel_channels
from osteoshape.segmentation.features.intensity import Grey

_HIDDEN_UNITS = 48
_PASSES = 45
_BATCH = 256
_PASS_SITES = 60 * _BATCH
_JITTER_CELLS = 0.4
_JITTER_GAIN = 0.15
_CLEAR = 0.9
_NEVER = -1e4
_CHUNK = 2**11


@dataclass(frozen=True, eq=False)
class PixelClassifier:
    """A multilayer perceptron with two hidden layers. The last row of each matrix is its bias."""

    first: Floats
    second: Floats
    output: Floats

    def probabilities(self, inputs: Floats) -> Floats:
        """(classes, n) from (inputs, n)."""
        scores = np.empty((self.output.shape[1], inputs.shape[1]), np.float32)
        for first in range(0, inputs.shape[1], _CHUNK):
            values = inputs[:, first : first + _CHUNK]
            for layer in (self.first, self.second):
                values = layer[:-1].T @ values
                values += layer[-1:].T
                np.maximum(values, 0, out=values)
            scores[:, first : first + _CHUNK] = self.output[:-1].T @ values + self.output[-1:].T
        return np.asarray(special.softmax(scores, axis=0))


def pixels_to_classify(coarse: Floats, shape: tuple[int, ...]) -> Bools:
    """The pixels to refine: in a volume, only those in or by an object."""
    if len(shape) == 2:
        return np.ones(shape, bool)
    return nearest(ndimage.maximum_filter(coarse[..., 0] < _CLEAR, 3), shape)


class ClassifierInputs:
    """The classifier's inputs for one image. `pixel` is as in `pixel_channels`."""

    def __init__(self, grey: Sequence[Grey], pixel: Floats, coarse: Floats) -> None:
        self._grey, self._pixel = grey, pixel
        # Blurred, so that the network trusts the cells for what is there and not for its outline.
        self._coarse = ndimage.gaussian_filter(coarse, 0.7, axes=range(len(pixel)))

    def at(self, places: Array, jitter: np.random.Generator | None = None) -> Floats:
        """(inputs, n) at `places` (d, n), which should lie close together.

        `jitter` augments training data: it varies the cells' place and the contrast.
        """
        shape = self._grey[0].shape
        cell = np.divide(shape, self._coarse.shape[:-1])[:, None]
        shifts = cell * jitter.normal(0, _JITTER_CELLS, places.shape) if jitter else 0.0
        gain = 2 * np.exp(jitter.normal(0, _JITTER_GAIN, places.shape[1])) if jitter else 2
        rows = [_arcsinh(gain * row) for row in pixel_channels(self._grey, self._pixel, places)]
        near = interpolated(self._coarse, shape, places + shifts)
        return np.vstack([*rows, near], dtype=np.float32)


def _arcsinh(values: Floats) -> Floats:
    """NumPy's own is slow, since it is not vectorised on most processors."""
    return np.asarray(np.copysign(np.log(np.abs(values) + np.sqrt(values**2 + 1)), values))


def learn_classifier(inputs: Floats, classes: Ints, class_count: int, seed: int) -> PixelClassifier:
    from sklearn.neural_network import MLPClassifier

    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 0.02
    standard, present = (inputs - mean) / spread, np.unique(classes)
    draws = np.random.default_rng(seed).integers(len(inputs), size=(_PASSES, _PASS_SITES))
    network = MLPClassifier(
        (_HIDDEN_UNITS,) * 2,
        alpha=0.01,
        batch_size=_BATCH,
        learning_rate_init=0.004,
        random_state=seed,
    )
    history = []
    for rows in draws:
        with warnings.catch_warnings():  # scikit-learn would take Ctrl+C as "trained enough".
            warnings.filterwarnings("error", "Training interrupted")
            network.partial_fit(standard[rows], classes[rows], classes=present)
        history.append([*map(np.vstack, zip(network.coefs_, network.intercepts_, strict=True))])
    # The weights of late passes are averaged, to remove the jitter of single batches.
    first, second, last = (np.mean(w, axis=0) for w in zip(*history[-_PASSES // 3 :], strict=True))
    first[:-1] /= spread[:, None]
    first[-1] -= mean @ first[:-1]
    output = np.zeros((len(last), class_count), np.float32)
    output[-1] = _NEVER
    output[:, network.classes_] = last if last.shape[1] > 1 else last * [0, 1]
    return PixelClassifier(first, second, output)
