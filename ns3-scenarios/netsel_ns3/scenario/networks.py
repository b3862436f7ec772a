"""The records that describe a network. docs/scenarios.md explains each field."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from netsel_bridge.errors import InputError
from netsel_ns3.scenario import spectrum
from netsel_ns3.scenario.attributes import read_number
from netsel_ns3.scenario.lte_budget import Downlink, downlink_works, uplink_works
from netsel_ns3.scenario.record import Decibels, Fraction, Metres, Point, Rate, Record, Seconds

MAX_TERMINALS = 200  # Per cell, users included. Past 320 LTE runs out of sounding slots.

Capacity = Annotated[float, Meta(ge=0.01, le=100_000)]
Milliseconds = Annotated[float, Meta(ge=0, le=10_000)]
SCHEDULERS = {
    "proportional-fair": "ns3::PfFfMacScheduler",
    "round-robin": "ns3::RrFfMacScheduler",
    "max-throughput": "ns3::FdMtFfMacScheduler",
}
_RATE_MODELS = {
    "ideal": "ns3::IdealWifiManager",
    "minstrel": "ns3::MinstrelHtWifiManager",
    "thompson": "ns3::ThompsonSamplingWifiManager",
    "constant": "ns3::ConstantRateWifiManager",
}
Others = Iterable[tuple["Cell", np.ndarray]]  # The cells that share spectrum, with their losses.
Attributes = Mapping[str, Any]


class Backhaul(Record, frozen=True):
    """The wired link between a network and the server."""

    down_mbps: Capacity = 100
    up_mbps: Capacity = 40
    delay_ms: Milliseconds = 10
    queue_ms: Milliseconds = 100
    loss_rate: Fraction = 0


class Propagation(Record, frozen=True):
    """Free-space loss at 1 m, then log-distance loss, shadowing and flat fading."""

    exponent: Annotated[float, Meta(ge=1, le=8)] = 3
    extra_loss_db: Decibels = 0
    shadowing_db: Annotated[float, Meta(ge=0, le=20)] = 0
    shadowing_distance_m: Annotated[float, Meta(ge=1, le=10_000)] = 30
    fading: Literal["none", "rician", "rayleigh"] = "rician"
    rician_k_db: Decibels = 9
    doppler_hz: Annotated[float, Meta(gt=0, le=1000)] = 5


class Load(Record, frozen=True):
    """The background load from one point of the run until the next `Load`."""

    at_fraction: Fraction = 0
    ramp_fraction: Fraction = 0
    terminals: Annotated[int, Meta(ge=0)] = 0
    down_mbps: Rate = 0
    up_mbps: Rate = 0
    transport: Literal["udp", "tcp"] = "udp"
    backhaul_down_mbps: Rate = 0
    backhaul_up_mbps: Rate = 0

    def __post_init__(self) -> None:
        if not self.terminals and (self.down_mbps or self.up_mbps):
            raise InputError("down_mbps and up_mbps are per terminal, and terminals is 0")


class Outage(Record, frozen=True):
    """The cell is off the air."""

    at_fraction: Fraction
    duration_s: Seconds


class Cell(Record, frozen=True, tag_field="kind"):
    """What LTE and Wi-Fi networks have in common."""

    name: Annotated[str, Meta(min_length=1, max_length=100)]
    position_m: Point = (0, 0)
    propagation: Propagation = Propagation()
    backhaul: Backhaul = Backhaul()
    load: tuple[Load, ...] = ()
    burst_packets: Annotated[int, Meta(ge=1, le=1000)] = 8
    outages: tuple[Outage, ...] = ()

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
    def max_loss_db(self) -> float:
        raise NotImplementedError

    def covers(self, loss_db: np.ndarray, others: Others, attributes: Attributes) -> np.ndarray:
        """At each mean path loss, whether the network can carry a flow while it is idle."""
        return loss_db <= self.max_loss_db


class Lte(Cell, frozen=True, tag="lte", kw_only=True):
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
        spectrum.downlink_earfcn(self.carrier_mhz, self.bandwidth_mhz)

    @property
    def centre_mhz(self) -> float:
        return self.carrier_mhz

    @property
    def width_mhz(self) -> float:
        return self.bandwidth_mhz

    @property
    def max_loss_db(self) -> float:
        """The loss at which RSRP, the power of one subcarrier, falls to the sensitivity."""
        subcarriers = 12 * spectrum.RESOURCE_BLOCKS[self.bandwidth_mhz]
        return self.power_dbm - 10 * math.log10(subcarriers) - self.sensitivity_dbm

    def covers(self, loss_db: np.ndarray, others: Others, attributes: Attributes) -> np.ndarray:
        def downlink(cell: Any, loss_db: np.ndarray) -> Downlink:
            blocks = spectrum.RESOURCE_BLOCKS[cell.bandwidth_mhz]
            return Downlink(cell.carrier_mhz, blocks, cell.power_dbm - loss_db)

        own, rivals = downlink(self, loss_db), list(itertools.starmap(downlink, others))
        terminal_noise_db = read_number(attributes, "ns3::LteUePhy::NoiseFigure", 9)
        cell_noise_db = read_number(attributes, "ns3::LteEnbPhy::NoiseFigure", 5)
        return (
            super().covers(loss_db, others, attributes)
            & downlink_works(own, rivals, terminal_noise_db)
            & uplink_works(self.terminal_power_dbm - loss_db, cell_noise_db)
        )


_THERMAL_NOISE_DBM = -101  # In 20 MHz.
# For each MCS, where ns-3 decodes nine in ten full frames. It detects no preamble under 4 dB.
_WIFI_SNR_DB = (4, 4, 6.5, 9.8, 12.9, 17.1, 18.4, 19.7, 23.8, 25.2, 32.5, 34.4)
_WIFI_FADE_MARGIN_DB = 3


class Wifi(Cell, frozen=True, tag="wifi", kw_only=True):
    """One 802.11ax access point."""

    band_ghz: float = 5
    channel: int = 36
    width_mhz: Literal[20, 40, 80, 160] = 20
    height_m: Metres = 3
    power_dbm: Decibels = 20
    terminal_power_dbm: Decibels = 17
    sensitivity_dbm: Decibels = -82
    terminal_distance_m: tuple[Metres, Metres] = (5, 25)
    spatial_streams: Literal[1, 2, 3, 4] = 1
    guard_ns: Literal[800, 1600, 3200] = 800
    rate_control: Literal["ideal", "minstrel", "thompson", "constant"] = "ideal"
    mcs: Annotated[int, Meta(ge=0, le=11)] | None = None
    max_ampdu_bytes: Annotated[int, Meta(ge=0, le=6_500_631)] = 65_535
    queue_packets: Annotated[int, Meta(ge=1, le=100_000)] = 500
    queue_ms: Annotated[float, Meta(ge=1, le=100_000)] = 500
    ofdma: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        spectrum.wifi_centre_mhz(self.band_ghz, self.channel, self.width_mhz)
        if (self.rate_control == "constant") != (self.mcs is not None):
            raise InputError("mcs and rate_control 'constant' go together")
        if self.ofdma and not self.max_ampdu_bytes:
            raise InputError("ofdma needs aggregation, and max_ampdu_bytes is 0")

    @property
    def centre_mhz(self) -> float:
        return spectrum.wifi_centre_mhz(self.band_ghz, self.channel, self.width_mhz)

    @property
    def max_loss_db(self) -> float:
        """The loss at which the power in 20 MHz falls to the sensitivity or, if that comes
        sooner, at which either end can only just decode the other."""
        heard_db = self._budget_db(self.power_dbm, self.sensitivity_dbm)
        return min(heard_db, self._decodable_loss_db({}))

    def covers(self, loss_db: np.ndarray, others: Others, attributes: Attributes) -> np.ndarray:
        return loss_db <= min(self.max_loss_db, self._decodable_loss_db(attributes))

    def _decodable_loss_db(self, attributes: Attributes) -> float:
        def setting(name: str, default: float) -> float:
            return read_number(attributes, f"ns3::{name}", default)

        snr_db = max(
            _WIFI_SNR_DB[self.mcs or 0], setting("ThresholdPreambleDetectionModel::Threshold", 4)
        )
        least_dbm = max(
            _THERMAL_NOISE_DBM + setting("WifiPhy::RxNoiseFigure", 7) + snr_db,
            setting("ThresholdPreambleDetectionModel::MinimumRssi", -math.inf),
            setting("WifiPhy::RxSensitivity", -math.inf),
        )
        gain_db = setting("WifiPhy::TxGain", 0) + setting("WifiPhy::RxGain", 0)
        power_dbm = min(self.power_dbm, self.terminal_power_dbm) + gain_db
        return self._budget_db(power_dbm, least_dbm + _WIFI_FADE_MARGIN_DB)

    def _budget_db(self, power_dbm: float, least_dbm: float) -> float:
        return power_dbm - least_dbm - 10 * math.log10(self.width_mhz / 20)


Network = Lte | Wifi


def picked_models(networks: Iterable[Network]) -> Iterator[str]:
    """The ns-3 classes, each among several that do the same job, that these networks use."""
    for network in networks:
        if isinstance(network, Lte):
            yield SCHEDULERS[network.scheduler]
            yield f"ns3::LteRlc{network.rlc_mode.title()}"
        else:
            yield _RATE_MODELS[network.rate_control]
            if network.ofdma:
                yield "ns3::RrMultiUserScheduler"


def scan_ms(terminal: int) -> int:
    """How long a Wi-Fi station listens before it associates. All at once would collide."""
    return 120 + terminal // 4 * 20


def radio_domains(networks: tuple[Network, ...]) -> list[list[int]]:
    """Group the indices of networks whose spectrum overlaps, directly or through another."""
    domains: list[list[int]] = []
    top_mhz = -math.inf
    edges_mhz = [(n.centre_mhz - n.width_mhz / 2, n.centre_mhz + n.width_mhz / 2) for n in networks]
    for index in sorted(range(len(networks)), key=edges_mhz.__getitem__):
        if edges_mhz[index][0] >= top_mhz:
            domains.append([])
        domains[-1].append(index)
        top_mhz = max(top_mhz, edges_mhz[index][1])
    return sorted(sorted(domain) for domain in domains)
