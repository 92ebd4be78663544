"""Section 3 of Localized Components Analysis, written plainly in NumPy and SciPy."""

from itertools import combinations

import numpy as np
from scipy.optimize import minimize_scalar


class PaperLoca:
    """E_var + λ·E_loc for `deviations` (n, m, d), a matrix B and each centre's denominator."""

    def __init__(self, deviations, compatibility, denominators, weight, kappa=1.5):
        self.deviations, self.total = deviations, np.sum(deviations**2)
        self.compatibility, self.denominators = compatibility, denominators
        self.weight, self.kappa = weight, kappa

    def term(self, vector):
        share = np.sum(np.tensordot(self.deviations, vector, 2) ** 2) / self.total
        costs = np.sum(abs(self.compatibility - np.linalg.norm(vector, axis=1)) ** self.kappa, 1)
        return -share * np.log(share) + self.weight * np.min(costs / self.denominators)

    def energy(self, basis):
        return sum(self.term(vector) for vector in basis)

    def optimise(self, basis, tolerance=1e-4, most_sweeps=150):
        basis = basis.copy()
        for _ in range(most_sweeps):
            before = self.energy(basis)
            variances = np.sum(np.tensordot(self.deviations, basis, ([1, 2], [1, 2])) ** 2, axis=0)
            for i, j in combinations(np.argsort(-variances), 2):
                basis[i], basis[j] = self._best_turn(basis[i], basis[j])
            if before - self.energy(basis) < tolerance * before:
                break
        return basis

    def _best_turn(self, a, b):
        def turned(angle):
            return np.cos(angle) * a + np.sin(angle) * b, np.cos(angle) * b - np.sin(angle) * a

        found = minimize_scalar(
            lambda angle: self.energy(turned(angle)),
            bounds=(-np.pi / 4, np.pi / 4),
            method="bounded",
        )
        return turned(found.x if found.fun < self.energy((a, b)) else 0)
