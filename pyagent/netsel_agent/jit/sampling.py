"""Random numbers inside kernels.

A numpy Generator takes microseconds to pass to compiled code, so each kernel carries one word of
SplitMix64 state, drawn from its policy's generator.
"""

from math import inf, log, sqrt

import numpy as np

from netsel_agent.jit.compiler import jitable


def new_stream(rng: "np.random.Generator") -> np.ndarray:  # quoted: numpy.random is slow to load
    return rng.integers(2**64, size=1, dtype=np.uint64)


@jitable
def uniform(stream: np.ndarray) -> float:
    """A draw from [0, 1)."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@jitable
def normal(stream: np.ndarray) -> float:
    """A standard normal draw, by Marsaglia's polar method."""
    while True:
        x = 2.0 * uniform(stream) - 1.0
        y = 2.0 * uniform(stream) - 1.0
        radius = x * x + y * y
        if 0.0 < radius < 1.0:
            return x * sqrt(-2.0 * log(radius) / radius)


@jitable
def best_available(scores: np.ndarray, available: np.ndarray, stream: np.ndarray) -> int:
    """The available network with the highest score. Ties are broken at random."""
    best, best_score, ties = -1, -inf, 0
    for network in range(len(scores)):
        if not available[network]:
            continue
        if best < 0 or scores[network] > best_score:
            best, best_score, ties = network, scores[network], 1
        elif scores[network] == best_score:
            ties += 1
            if uniform(stream) * ties < 1.0:
                best = network
    return best
