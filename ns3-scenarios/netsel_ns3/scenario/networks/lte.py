"""An LTE network: its fields, its carrier and its coverage."""

import itertools
import math
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from netsel_bridge.errors import InputError, unknown_name
from netsel_ns3.scenario.attributes import read_number
from netsel_ns3.scenario.networks.base import Attributes, BaseNetwork, Others
from netsel_ns3.scenario.networks.lte_budget import Downlink, downlink_works, uplink_works
from netsel_ns3.scenario.networks.parts import Milliseconds
from netsel_ns3.scenario.record import Decibels, Metres

SCHEDULERS = {
    "proportional-fair": "ns3::PfFfMacScheduler",
    "round-robin": "ns3::RrFfMacScheduler",
    "max-throughput": "ns3::FdMtFfMacScheduler",
}
_RESOURCE_BLOCKS = {1.4: 6, 3: 15, 5: 25, 10: 50, 15: 75, 20: 100}
# FDD band: lowest and highest downlink frequency in MHz, and the EARFCN of the lowest.
_BANDS = {
    20: (791, 821, 6150),
    8: (925, 960, 3450),
    3: (1805, 1880, 1200),
    1: (2110, 2170, 0),
    7: (2620, 2690, 2750),
}


class Lte(BaseNetwork, frozen=True, tag="lte", kw_only=True):
    """One LTE cell behind an EPC."""

    carrier_mhz: float = 2140
    bandwidth_mhz: float = 10
    height_m: Metres = 25
    power_dbm: Decibels = 43
    terminal_power_dbm: Annotated[float, Meta(ge=-40, le=33)] = 23
    sensitivity_dbm: Decibels = -112
    terminal_distance_m: tuple[Metres, Metres] = (100, 400)
    scheduler: Literal["proportional-fair", "round-robin", "max-throughput"] = "proportional-fair"
    rlc_mode: Literal["um", "am"] = "um"
    rlc_buffer_kb: Annotated[float, Meta(ge=2, le=100_000)] = 150
    cqi_period_ms: Annotated[int, Meta(ge=1, le=160)] = 10
    core_delay_ms: Milliseconds = 25

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bandwidth_mhz not in _RESOURCE_BLOCKS:
            raise unknown_name("bandwidth_mhz", self.bandwidth_mhz, map(str, _RESOURCE_BLOCKS))
        self.downlink_earfcn()  # Refuses a carrier outside the bands.

    def downlink_earfcn(self) -> int:
        half_mhz = self.bandwidth_mhz / 2
        for low_mhz, high_mhz, first_earfcn in _BANDS.values():
            if low_mhz + half_mhz <= self.carrier_mhz <= high_mhz - half_mhz:
                return first_earfcn + round(10 * (self.carrier_mhz - low_mhz))
        bands = ", ".join(f"{low}-{high}" for low, high, _ in _BANDS.values())
        raise InputError(
            f"carrier_mhz {self.carrier_mhz:g} with its {self.bandwidth_mhz:g} MHz "
            f"fits no band of: {bands}"
        )

    @property
    def resource_blocks(self) -> int:
        return _RESOURCE_BLOCKS[self.bandwidth_mhz]

    @property
    def band_mhz(self) -> tuple[float, float]:
        return self.carrier_mhz, self.bandwidth_mhz

    @property
    def max_loss_db(self) -> float:
        """The loss at which RSRP, the power of one subcarrier, falls to the sensitivity."""
        return self.power_dbm - 10 * math.log10(12 * self.resource_blocks) - self.sensitivity_dbm

    def covers(self, loss_db: np.ndarray, others: Others, attributes: Attributes) -> np.ndarray:
        def downlink(cell: Lte, loss_db: np.ndarray) -> Downlink:
            return Downlink(cell.carrier_mhz, cell.resource_blocks, cell.power_dbm - loss_db)

        own, rivals = downlink(self, loss_db), list(itertools.starmap(downlink, others))
        terminal_noise_db = read_number(attributes, "ns3::LteUePhy::NoiseFigure", 9)
        cell_noise_db = read_number(attributes, "ns3::LteEnbPhy::NoiseFigure", 5)
        return (
            super().covers(loss_db, others, attributes)
            & downlink_works(own, rivals, terminal_noise_db)
            & uplink_works(self.terminal_power_dbm - loss_db, cell_noise_db)
        )

    @property
    def wired_delay_ms(self) -> float:
        return self.backhaul.delay_ms + self.core_delay_ms

    @property
    def picked_models(self) -> list[str]:
        return [SCHEDULERS[self.scheduler], f"ns3::LteRlc{self.rlc_mode.title()}"]
