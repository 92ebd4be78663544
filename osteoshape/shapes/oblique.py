"""Components that are each confined to one patch, and need not be orthogonal."""

import numpy as np
from scipy.sparse import csr_array

from osteoshape.arrays import Floats
from osteoshape.shapes.compatibility import Compatibility, raised_cosine
from osteoshape.shapes.principal import LEADING_SHARE, PrincipalAxes

# The outer part of a patch's radius, over which a component fades so as to leave no step.
_RIM = 0.25
_MOST_BY_DEFAULT = 60
_SWEEPS = 12


def oblique(principal: PrincipalAxes, compatibility: Compatibility, count: int | None) -> Floats:
    """`count` components (k, m, d), or else the fewest found to carry 90% of the variance."""
    fit = _PatchFit(principal.loadings(), compatibility)
    for _ in range(count or min(len(principal.axes), _MOST_BY_DEFAULT)):
        fit.add_component()
        for _ in range(_SWEEPS):
            fit.refit()
        if count is None and fit.explained() >= LEADING_SHARE:
            break
    return fit.components.reshape(-1, *principal.axes.shape[1:])


class _PatchFit:
    """Lowers ‖X − SC‖² + Σ (1/w − 1)·C², for unit scores S and each component's window w."""

    def __init__(self, loadings: Floats, compatibility: Compatibility) -> None:
        count, _, self._dimensions = loadings.shape
        self._data = loadings.reshape(count, -1)
        self._windows = raised_cosine((compatibility.distances / compatibility.rho - 1) / _RIM + 1)
        self._sparse_windows = csr_array(self._windows)
        self._scores = np.empty((count, 0))
        self.components = np.empty((0, self._data.shape[1]))

    def add_component(self) -> None:
        residual = self._data - self._scores @ self.components
        axes = np.linalg.eigh(residual @ residual.T)[1].T[::-1][:4]
        trials = [self._grown(residual, axis) for axis in axes]
        _, scores, component = max(trials, key=lambda trial: trial[0])
        self._scores = np.column_stack([self._scores, scores])
        self.components = np.vstack([self.components, component])

    def refit(self) -> None:
        """Fit each component, with its patch, against the others; then each one's scores."""
        scores, components = self._scores, self.components
        targets, overlaps = scores.T @ self._data, scores.T @ scores
        for i in range(len(components)):
            components[i] = self._confined(targets[i] - overlaps[i] @ components + components[i])
        targets, overlaps = self._data @ components.T, components @ components.T
        for i in range(len(components)):
            scores[:, i] = _unit(
                targets[:, i] - scores @ overlaps[i] + scores[:, i] * overlaps[i, i]
            )

    def explained(self) -> float:
        products = self.components @ self._data.T
        gram = self.components @ self.components.T
        return float(np.sum(products * np.linalg.lstsq(gram, products)[0]))

    def _grown(self, residual: Floats, scores: Floats) -> tuple[float, Floats, Floats]:
        for _ in range(5):
            component = self._confined(scores @ residual)
            pull = residual @ component
            gain, scores = float(scores @ pull), _unit(pull)
        return gain, scores, component

    def _confined(self, vector: Floats) -> Floats:
        """`vector` through the window that keeps the most of it."""
        moves = vector.reshape(-1, self._dimensions)
        best = np.argmax(self._sparse_windows @ np.einsum("md,md->m", moves, moves))
        return np.ravel(moves * self._windows[best, :, None])


def _unit(vector: Floats) -> Floats:
    return vector / max(float(np.linalg.norm(vector)), 1e-300)
