"""The Gibbs field written plainly: by enumeration, and by the textbook sampler."""

import itertools

import numba
import numpy as np

from osteoshape.gibbs.field import GibbsField


def random_field(offsets, labels, seed, spread=0.5):
    """Potentials with no symmetry at all."""
    random = np.random.default_rng(seed)
    potentials = random.normal(0, spread, (len(offsets), labels, labels))
    return GibbsField(np.array(offsets), potentials, random.normal(0, spread, labels))


def edges(shape, offset):
    for site in np.ndindex(*shape):
        other = tuple(np.add(site, offset))
        if all(0 <= i < size for i, size in zip(other, shape, strict=True)):
            yield site, other


class Enumeration:
    """Every labelling of a small grid, with its exact probability."""

    def __init__(self, field, shape, log_likelihoods=None, clamped=None):
        self.field, self.shape = field, shape
        every = itertools.product(range(field.label_count), repeat=int(np.prod(shape)))
        self.states = np.array(list(every)).T.reshape(*shape, -1)
        scores = np.zeros(self.states.shape[-1])
        for site in np.ndindex(*shape):
            scores += field.unary[self.states[site]]
            if log_likelihoods is not None:
                scores += log_likelihoods[site][self.states[site]]
            if clamped is not None and clamped[site] >= 0:
                scores[self.states[site] != clamped[site]] = -np.inf
        for offset, potential in zip(field.offsets, field.potentials, strict=True):
            for site, other in edges(shape, offset):
                scores += potential[self.states[site], self.states[other]]
        self.log_sum = np.logaddexp.reduce(scores)
        self.probabilities = np.exp(scores - self.log_sum)

    def marginals(self):
        labels = range(self.field.label_count)
        return np.stack([(self.states == k) @ self.probabilities for k in labels], axis=-1)

    def pair_frequencies(self):
        counts = np.zeros_like(self.field.potentials)
        for table, offset in zip(counts, self.field.offsets, strict=True):
            for site, other in edges(self.shape, offset):
                np.add.at(table, (self.states[site], self.states[other]), self.probabilities)
        return counts / counts.sum(axis=(1, 2), keepdims=True)


@numba.njit(fastmath=True)
def plain_sweeps(labels, offsets, potentials, unary, sweeps):
    """Sums every neighbour's potential at every visit of a 2-D grid."""
    height, width = labels.shape
    count = len(unary)
    scores = np.empty(count)
    for _ in range(sweeps):
        for y in range(height):
            for x in range(width):
                for k in range(count):
                    scores[k] = unary[k]
                for a in range(len(offsets)):
                    dy, dx = offsets[a, 0], offsets[a, 1]
                    if 0 <= y + dy < height and 0 <= x + dx < width:
                        other = labels[y + dy, x + dx]
                        for k in range(count):
                            scores[k] += potentials[a, k, other]
                    if 0 <= y - dy < height and 0 <= x - dx < width:
                        other = labels[y - dy, x - dx]
                        for k in range(count):
                            scores[k] += potentials[a, other, k]
                top, total = scores.max(), 0.0
                for k in range(count):
                    total += np.exp(scores[k] - top)
                    scores[k] = total
                draw, label = np.random.random() * total, 0
                while label < count - 1 and scores[label] < draw:
                    label += 1
                labels[y, x] = label


def sliced_discs(shape, parts, seed=0):
    """Discs 13 pixels wide that keep apart, each cut like a pie into labels 1 to `parts`."""
    labels, centres = np.zeros(shape, int), []
    for centre in np.random.default_rng(seed).uniform(0, shape, (labels.size // 270, 2)):
        if all(np.hypot(*(centre - other)) > 17 for other in centres):
            centres.append(centre)
            dy, dx = np.indices(shape) - centre[:, None, None]
            inside = np.hypot(dy, dx) < 6.5
            labels[inside] = 1 + np.arctan2(dy, dx)[inside] / (2 * np.pi) % 1 * parts
    return labels
