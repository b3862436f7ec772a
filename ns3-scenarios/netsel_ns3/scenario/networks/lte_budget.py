"""Where an LTE link works both ways in ns-3, from mean path losses alone."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_THERMAL_NOISE_DBM_PER_MHZ = -114
_BLOCK_MHZ = 0.18
# An idle cell's control channel loses 2% of its subframes here, and 9% at 2 dB less.
_LEAST_DOWNLINK_SINR_DB = -3
# A weak terminal's grant narrows to four blocks at this SNR. Six leave some room for fading.
_LEAST_UPLINK_SNR_DB = -2
_UPLINK_BLOCKS = 6
_QPSK_BETA = 1.5  # Of the exponential mapping from SINRs across the band to one SINR.


class Downlink(NamedTuple):
    """A cell's signal at some places. Its control channel is at full power even when it is idle."""

    centre_mhz: float
    blocks: int
    received_dbm: np.ndarray

    @property
    def edges_mhz(self) -> tuple[float, float]:
        half_mhz = self.blocks * _BLOCK_MHZ / 2
        return self.centre_mhz - half_mhz, self.centre_mhz + half_mhz

    def mw_per_mhz(self, at_mhz: float) -> np.ndarray | float:
        low_mhz, high_mhz = self.edges_mhz
        inside = low_mhz < at_mhz < high_mhz
        return 10 ** (self.received_dbm / 10) / (high_mhz - low_mhz) if inside else 0.0


def downlink_works(own: Downlink, others: Sequence[Downlink], noise_figure_db: float) -> np.ndarray:
    noise_mw_per_mhz = 10 ** ((_THERMAL_NOISE_DBM_PER_MHZ + noise_figure_db) / 10)
    low_mhz, high_mhz = own.edges_mhz
    edges_mhz = np.unique(np.clip([x.edges_mhz for x in (own, *others)], low_mhz, high_mhz))
    badness = np.zeros_like(own.received_dbm)
    for from_mhz, to_mhz in itertools.pairwise(edges_mhz):
        at_mhz = (from_mhz + to_mhz) / 2
        noise = noise_mw_per_mhz + sum(other.mw_per_mhz(at_mhz) for other in others)
        share = (to_mhz - from_mhz) / (high_mhz - low_mhz)
        badness += share * np.exp(-own.mw_per_mhz(at_mhz) / noise / _QPSK_BETA)
    return badness <= math.exp(-(10 ** (_LEAST_DOWNLINK_SINR_DB / 10)) / _QPSK_BETA)


def uplink_works(received_dbm: np.ndarray, noise_figure_db: float) -> np.ndarray:
    noise_dbm = _THERMAL_NOISE_DBM_PER_MHZ + 10 * math.log10(_UPLINK_BLOCKS * _BLOCK_MHZ)
    return received_dbm >= noise_dbm + noise_figure_db + _LEAST_UPLINK_SNR_DB
