"""Generated scenes for the five experiments of Flach and Schlesinger, with their true labels."""

import numpy as np
from scipy import ndimage

from osteoshape.gibbs.field import GibbsField

# A shape is a list of parts, each a box: (top, bottom, left, right).
PERSON = [(0, 5, 6, 11), (5, 14, 5, 12), (5, 8, 0, 5), (5, 8, 12, 17), (14, 22, 4, 7)]
PERSON += [(14, 22, 10, 13)]
# The two share their stem and their bar, and differ in which side the foot points to.
LEFT_FOOTED = [(0, 4, 0, 12), (4, 10, 4, 8), (10, 14, 0, 8)]
RIGHT_FOOTED = [(0, 4, 0, 12), (4, 10, 4, 8), (10, 14, 4, 12)]


def blob_model(alpha=0.35, beta=0.5):
    """Equations 16 and 17."""
    short = np.array([(0, 1), (1, 0), (1, 1), (-1, 1)])
    agree = alpha * np.array([[1.0, -1], [-1, 1]])
    potentials = [agree] * 4 + [np.diag([beta, -beta]) - agree] * 4
    return GibbsField(np.vstack([short, 5 * short]), np.array(potentials), np.zeros(2))


def undirected(offsets):
    """Offsets as a set in which a and −a are the same."""
    return {max(tuple(a), tuple(-a)) for a in np.asarray(offsets)}


def collage(shapes, size, seed, gap=3):
    """Copies of the shapes in turn, at random, until none fits. Parts are numbered through."""
    rng, labels = np.random.default_rng(seed), np.zeros((size, size), int)
    firsts = np.cumsum([1, *map(len, shapes)])
    placed = 0
    for _ in range(size * 4):
        kind = placed % len(shapes)
        _, height, _, width = np.max(shapes[kind], axis=0) + 2 * gap
        y, x = rng.integers(0, [size - height + 1, size - width + 1])
        if not labels[y : y + height, x : x + width].any():
            for label, (top, bottom, left, right) in enumerate(shapes[kind], firsts[kind]):
                labels[y + gap :, x + gap :][top:bottom, left:right] = label
            placed += 1
    return labels


def landscape(seed, shape=(48, 64)):
    """Sky above trees above grass, each in patches of two colours: (image, labels)."""
    rng = np.random.default_rng(seed)

    def smooth(size, sigma):
        noise = ndimage.gaussian_filter(rng.normal(size=size), sigma)
        return (noise - noise.mean()) / noise.std()

    height = np.arange(shape[0])[:, None] / shape[0]
    labels = (height > 0.33 + 0.05 * smooth(shape[1], 3)).astype(int)
    labels += height > 0.68 + 0.02 * smooth(shape[1], 8)
    colours = np.array(
        [
            [(0.35, 0.55, 0.9), (0.9, 0.9, 0.9)],
            [(0.1, 0.3, 0.1), (0.45, 0.25, 0.1)],
            [(0.3, 0.6, 0.2), (0.75, 0.7, 0.3)],
        ]
    )
    patches = (smooth(shape, 3) > 0).astype(int)
    return colours[labels, patches] + rng.normal(0, 0.06, (*shape, 3)), labels


def cells(seed, size=96, radius=5.5, noise=0.3):
    """Discs among streaks that are just as bright: (image, labels, streaks)."""
    rng = np.random.default_rng(seed)
    y, x = np.indices((size, size))
    labels, streaks = np.zeros((2, size, size), bool)
    for row, column in rng.uniform(radius, size - radius, (40, 2)):
        distance = np.hypot(y - row, x - column)
        if not labels[distance < radius + 4].any():
            labels |= distance < radius
    for row, column, angle in rng.uniform(0, [size, size, np.pi], (4, 3)):
        streaks |= abs((y - row) * np.cos(angle) + (x - column) * np.sin(angle)) < 1.3
    image = (labels | streaks) + rng.normal(0, noise, labels.shape)
    return image, labels.astype(int), streaks & ~labels
