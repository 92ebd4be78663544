"""A small network that places the borders at full size, given the field's coarse answer."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from osteoshape.arrays import Array, Floats, Ints
from osteoshape.gibbs.cells import interpolated, nearest
from osteoshape.gibbs.channels import pixel_channels

_HIDDEN_UNITS = 48
_PASSES = 45
_BATCH = 256
_PASS_SITES = 60 * _BATCH
_SHAKE_CELLS = 0.4
_SHAKE_GAIN = 0.15
_CLEAR = 0.9
_NEVER = -1e4
_CHUNK = 2**16


@dataclass(frozen=True, eq=False)
class Refiner:
    """Two hidden layers and an output. The last row of each matrix is its bias."""

    first: Floats
    second: Floats
    output: Floats

    def probabilities(self, inputs: Floats) -> Floats:
        """(sites, classes) from (sites, inputs)."""
        answers = []
        for piece in np.array_split(inputs, len(inputs) // _CHUNK + 1):
            values = piece.astype(np.float32)
            for layer in (self.first, self.second):
                values = np.maximum(values @ layer[:-1] + layer[-1], 0)
            answers.append(special.softmax(values @ self.output[:-1] + self.output[-1], axis=1))
        return np.concatenate(answers)


def open_sites(coarse: Floats, shape: tuple[int, ...]) -> Array:
    """The flat indices of the pixels to refine: in a volume, only those in or by an object."""
    if len(shape) == 2:
        return np.arange(np.prod(shape))
    return np.flatnonzero(nearest(ndimage.maximum_filter(coarse[..., 0] < _CLEAR, 3), shape))


def refiner_inputs(
    grey: Floats,
    pixel: Floats,
    coarse: Floats,
    sites: Array,
    shake: np.random.Generator | None = None,
) -> Floats:
    """`shake` varies the cells' place and the contrast, as they will vary in new images."""
    # Blurred, so that the network trusts the cells for what is there and not for its outline.
    hints = ndimage.gaussian_filter(coarse, 0.7, axes=range(coarse.ndim - 1))
    shifts = shake.normal(0, _SHAKE_CELLS, (len(pixel), len(sites))) if shake else 0.0
    near = interpolated(hints, grey.shape[1:], sites, shifts).astype(np.float16)
    channels = pixel_channels(grey, pixel, sites)
    if shake:
        channels *= np.exp(shake.normal(0, _SHAKE_GAIN, (len(sites), 1)))
    return np.hstack([np.arcsinh(2 * channels, out=channels), near])


def learn_refiner(inputs: Floats, classes: Ints, class_count: int, seed: int) -> Refiner:
    from sklearn.neural_network import MLPClassifier

    inputs = inputs.astype(np.float32)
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
        network.partial_fit(standard[rows], classes[rows], classes=present)
        history.append([*map(np.vstack, zip(network.coefs_, network.intercepts_, strict=True))])
    # The weights of late passes are averaged, to remove the jitter of single batches.
    first, second, last = (np.mean(w, axis=0) for w in zip(*history[-_PASSES // 3 :], strict=True))
    first[:-1] /= spread[:, None]
    first[-1] -= mean @ first[:-1]
    output = np.zeros((len(last), class_count), np.float32)
    output[-1] = _NEVER
    output[:, network.classes_] = last if last.shape[1] > 1 else last * [0, 1]
    return Refiner(first, second, output)
