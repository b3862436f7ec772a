"""The context is what a policy sees of a flow before it chooses.

The paper describes a traffic type by polynomials of its nine MOS coefficients. They only tell the
types apart, so they serve whatever the reward is.
"""

from functools import lru_cache
from itertools import combinations_with_replacement

import numpy as np

from netsel_agent.mos import MosTable
from netsel_agent.problem import Problem
from netsel_bridge.traffic_types import BUILT_IN

_RANK_TOLERANCE = 1e-10


def polynomial_features(problem: Problem, degree: int, technology: str = "") -> np.ndarray:
    """[traffic type, monomial]: 10, 55 or 220 columns for degree 1, 2 or 3.

    Each coefficient is standardised over the problem's types and the built-in ones of its MOS
    table, as the raw scales differ by orders of magnitude. One that is the same for all becomes 0.
    """
    table = problem.mos_table
    names = [x for x in table.traffic_types if x in BUILT_IN or x in problem.traffic_types]
    known = np.array([table.coefficients(name, technology) for name in names])
    varies = np.ptp(known, axis=0) > 0
    standard = (known - known.mean(axis=0)) / np.where(varies, known.std(axis=0), np.inf)
    contexts = standard[[names.index(name) for name in problem.traffic_types]]
    factors = np.column_stack([np.ones(len(contexts)), contexts])
    return factors[:, _monomials(factors.shape[1], degree)].prod(axis=2)


@lru_cache
def _monomials(n_factors: int, degree: int) -> np.ndarray:
    return np.array(list(combinations_with_replacement(range(n_factors), degree)))


def projected_features(problem: Problem, degree: int) -> np.ndarray:
    """[network, traffic type, feature], in an orthonormal basis of the span of the contexts.

    Inner products, and so estimates and decisions, are those of the full polynomial. What goes is
    the directions that no flow ever excites, in which forgetting would ruin the solution.
    """
    # A study builds thousands of policies for one problem. Tuples make it a key.
    networks, table = tuple(problem.networks), MosTable(tuple(problem.mos_table.rows))
    return _project(Problem(networks, table, 1, tuple(problem.traffic_types)), degree).copy()


@lru_cache(maxsize=32)
def _project(problem: Problem, degree: int) -> np.ndarray:
    projected = {}
    for technology in {network.technology for network in problem.networks}:
        features = polynomial_features(problem, degree, technology)
        left, singular, _ = np.linalg.svd(features, full_matrices=False)
        spanned = (left * singular)[:, singular > _RANK_TOLERANCE * singular[0]]
        # Turn the basis so that rows begin with zeros, which the QRD recursion skips.
        projected[technology] = np.linalg.qr(spanned.T)[1].T[:, ::-1]
    rank = max(features.shape[1] for features in projected.values())
    result = np.zeros((len(problem.networks), len(problem.traffic_types), rank))
    for index, network in enumerate(problem.networks):
        features = projected[network.technology]
        result[index, :, : features.shape[1]] = features
    return result
