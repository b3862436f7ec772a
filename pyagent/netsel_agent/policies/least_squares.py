"""Two recursions for weighted least squares (eq. 10 of Martínez et al.), one fit per network."""

from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from netsel_agent.jit.compiler import jitable, kernel


@jitable
def discount(fit: Any, network: int, lambda_: float) -> None:
    """Weigh a network's outcomes by λ², and restore the ridge δ once half of it is gone.

    `fit` has a `solver`, its `delta`, the `ridge` left on each network and a `ridge_row` of zeros.
    """
    fit.solver.forget(network, lambda_)
    fit.ridge[network] *= lambda_ * lambda_
    # Without the ridge, a traffic type that stops coming would make the fit singular.
    if fit.ridge[network] < fit.delta / 2:
        for i in range(len(fit.ridge_row)):
            fit.ridge_row[i] = sqrt(fit.delta - fit.ridge[network])
            fit.solver.add_row(network, fit.ridge_row, 0.0)
            fit.ridge_row[i] = 0.0
        fit.ridge[network] = fit.delta


@kernel
class ShermanMorrison(NamedTuple):
    """Eq. 11 to 15. `matrix[network]` is B, with z as one more column."""

    matrix: np.ndarray
    work: np.ndarray

    def clear(self, network: int, ridge: float) -> None:
        self.matrix[network] = 0.0
        for i in range(self.matrix.shape[1]):
            self.matrix[network, i, i] = 1.0 / ridge

    def predict(self, network: int, features: np.ndarray) -> tuple[float, float]:
        """φᵀθ and φᵀBφ. Leaves Bφ in `work`."""
        matrix, size = self.matrix[network], len(features)
        estimate = variance = 0.0
        for i in range(size):
            total = 0.0
            for j in range(size):
                total += matrix[i, j] * features[j]
            self.work[i] = total
            estimate += total * matrix[i, size]
            variance += total * features[i]
        return estimate, max(variance, 0.0)

    def forget(self, network: int, lambda_: float) -> None:
        matrix, size = self.matrix[network], self.matrix.shape[1]
        growth = 1.0 / (lambda_ * lambda_)
        for i in range(size):
            for j in range(size):
                matrix[i, j] *= growth
            matrix[i, size] *= lambda_ * lambda_

    def add_row(self, network: int, features: np.ndarray, reward: float) -> None:
        matrix, size = self.matrix[network], len(features)
        gain = 1.0 / (1.0 + self.predict(network, features)[1])
        for i in range(size):
            for j in range(size):
                # Multiply the two entries first: B must stay symmetric to the last bit.
                matrix[i, j] -= (self.work[i] * self.work[j]) * gain
            matrix[i, size] += features[i] * reward


@jitable
def _leading_zeros(features: np.ndarray) -> np.uint64:
    """Unsigned, as are the loops from it, to spare numba's check for negative indices."""
    count = 0
    while count < len(features) and features[count] == 0.0:
        count += 1
    return np.uint64(count)


@kernel
class Qrd(NamedTuple):
    """Eq. 18 and 19, by Givens rotations. `matrix[network]` is R, with v as one more column."""

    matrix: np.ndarray
    work: np.ndarray

    def clear(self, network: int, ridge: float) -> None:
        self.matrix[network] = 0.0
        for i in range(self.matrix.shape[1]):
            self.matrix[network, i, i] = sqrt(ridge)

    def predict(self, network: int, features: np.ndarray) -> tuple[float, float]:
        """With Rᵀy = φ, the estimate φᵀθ is yᵀv and φᵀ(RᵀR)⁻¹φ is yᵀy."""
        matrix, size = self.matrix[network], len(features)
        estimate = variance = 0.0
        first = _leading_zeros(features)
        for i in range(first, np.uint64(size)):
            total = features[i]
            for j in range(first, i):
                total -= matrix[j, i] * self.work[j]
            total *= 1.0 / matrix[i, i]  # the division need not wait for the sum
            self.work[i] = total
            estimate += total * matrix[i, size]
            variance += total * total
        return estimate, variance

    def forget(self, network: int, lambda_: float) -> None:
        matrix, size = self.matrix[network], self.matrix.shape[1]
        for i in range(size):
            for j in range(size + 1):
                matrix[i, j] *= lambda_

    def add_row(self, network: int, features: np.ndarray, reward: float) -> None:
        matrix, size, row = self.matrix[network], len(features), self.work
        for i in range(size):
            row[i] = features[i]
        row[size] = reward
        for i in range(_leading_zeros(features), np.uint64(size)):
            length = sqrt(matrix[i, i] * matrix[i, i] + row[i] * row[i])
            cosine, sine = matrix[i, i] / length, row[i] / length
            matrix[i, i] = length
            for j in range(i + np.uint64(1), np.uint64(size + 1)):
                above = matrix[i, j]
                matrix[i, j] = cosine * above + sine * row[j]
                row[j] = cosine * row[j] - sine * above
