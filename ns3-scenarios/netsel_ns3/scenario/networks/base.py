"""What every kind of network tells the rest of netsel, without ns-3."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from netsel_bridge.errors import InputError
from netsel_ns3.scenario.networks.parts import Backhaul, Load, Outage, Propagation
from netsel_ns3.scenario.record import Many, Point, Record

MAX_TERMINALS = 200  # Per cell, users included. Past 320 LTE runs out of sounding slots.

Others = Iterable[tuple[Any, np.ndarray]]  # The networks that share spectrum, with their losses.
Attributes = Mapping[str, Any]


class BaseNetwork(Record, frozen=True, tag_field="kind"):
    """A kind of network adds its tag and fields, `height_m` and `terminal_distance_m` among them.

    It must give `band_mhz` and `max_loss_db`, and may replace the members that follow them.
    """

    name: Annotated[str, Meta(min_length=1, max_length=100)]
    position_m: Point = (0, 0)
    propagation: Propagation = Propagation()
    backhaul: Backhaul = Backhaul()
    load: Many[Load] = ()
    burst_packets: Annotated[int, Meta(ge=1, le=1000)] = 8
    outages: Many[Outage] = ()

    def __post_init__(self) -> None:
        for before, after in itertools.pairwise(self.load):
            ramp_end = before.at_fraction + before.ramp_fraction
            if after.at_fraction <= before.at_fraction or after.at_fraction < ramp_end - 1e-9:
                raise InputError(
                    f"load: at_fraction {after.at_fraction:g} must come after the change at "
                    f"{before.at_fraction:g} and its ramp"
                )

    @property
    def technology(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def background_terminals(self) -> int:
        return max((load.terminals for load in self.load), default=0)

    @property
    def band_mhz(self) -> tuple[float, float]:
        """The centre and the width of the spectrum that it occupies."""
        raise NotImplementedError

    @property
    def max_loss_db(self) -> float:
        """The mean path loss at which its signal is 0 dB."""
        raise NotImplementedError

    def covers(self, loss_db: np.ndarray, others: Others, attributes: Attributes) -> np.ndarray:
        """At each mean path loss, whether the network can carry a flow while it is idle."""
        return loss_db <= self.max_loss_db

    @property
    def wired_delay_ms(self) -> float:
        """The one-way delay between the server and the radio."""
        return self.backhaul.delay_ms

    @property
    def learns_slowly(self) -> bool:
        """Whether its radios need more than a few seconds of load to reach their steady state."""
        return False

    @property
    def picked_models(self) -> list[str]:
        """The ns-3 classes that its fields pick, each among several that do the same job."""
        return []

    def least_warmup_s(self, terminals: int) -> float:
        """The warm-up that this many terminals are known to need, half of it to attach."""
        return 0


def radio_domains(networks: Sequence[BaseNetwork]) -> list[list[int]]:
    """Group the indices of networks whose spectrum overlaps, directly or through another."""
    domains: list[list[int]] = []
    top_mhz = -math.inf
    bands_mhz = (network.band_mhz for network in networks)
    edges_mhz = [(centre - width / 2, centre + width / 2) for centre, width in bands_mhz]
    for index in sorted(range(len(networks)), key=edges_mhz.__getitem__):
        if edges_mhz[index][0] >= top_mhz:
            domains.append([])
        domains[-1].append(index)
        top_mhz = max(top_mhz, edges_mhz[index][1])
    return sorted(sorted(domain) for domain in domains)
