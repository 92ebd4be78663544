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
BRIDGE = [(0, 12, 0, 4), (4, 8, 4, 10), (0, 12, 10, 14)]  # Bars like theirs, arranged as an H.


def blob_model(alpha=0.35, beta=0.5):
    """Equations 16 and 17."""
    short = np.array([(0, 1), (1, 0), (1, 1), (-1, 1)])
    agree = alpha * np.array([[1.0, -1], [-1, 1]])
    potentials = [agree] * 4 + [np.diag([beta, -beta]) - agree] * 4
    return GibbsField(np.vstack([short, 5 * short]), np.array(potentials), np.zeros(2))


def undirected(offsets):
    """Offsets as a set in which a and −a are the same."""
    return {max(tuple(a), tuple(-a)) for a in np.asarray(offsets)}


def collage(shapes, size, seed, gap=6):
    """Slightly bent copies of the shapes, as many as fit. Parts are numbered through."""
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
    bend = [0.7 * smooth_noise(rng, labels.shape, 4) for _ in range(2)]
    return ndimage.map_coordinates(labels, np.indices(labels.shape) + bend, order=0)


def smooth_noise(rng, shape, width):
    noise = ndimage.gaussian_filter(rng.normal(size=shape), width, mode="wrap")
    return (noise - noise.mean()) / noise.std()


def landscape(seed, shape=(48, 64)):
    """Sky above trees above grass, each in patches of two colours: (image, labels)."""
    rng = np.random.default_rng(seed)
    height = np.arange(shape[0])[:, None] / shape[0]
    labels = (height > 0.33 + 0.05 * smooth_noise(rng, shape[1], 3)).astype(int)
    labels += height > 0.68 + 0.02 * smooth_noise(rng, shape[1], 8)
    colours = np.array(
        [
            [(0.35, 0.55, 0.9), (0.9, 0.9, 0.9)],
            [(0.1, 0.3, 0.1), (0.45, 0.25, 0.1)],
            [(0.3, 0.6, 0.2), (0.75, 0.7, 0.3)],
        ]
    )
    patches = (smooth_noise(rng, shape, 3) > 0).astype(int)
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


def class_accuracy(found, truth, parts):
    """The share of objects most of whose pixels have the right class, with `parts` parts each."""
    objects, count = ndimage.label(truth > 0)
    right = (found.astype(int) - 1) // parts == (truth - 1) // parts
    return np.mean(ndimage.mean(right, objects, range(1, count + 1)) > 0.5)
