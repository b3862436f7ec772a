"""An 802.11ax network: its fields, its channel and its coverage."""

import math
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from netsel_bridge.errors import InputError, unknown_name
from netsel_ns3.scenario.attributes import read_number
from netsel_ns3.scenario.networks.base import Attributes, BaseNetwork, Others
from netsel_ns3.scenario.record import Decibels, Metres

RATE_MANAGERS = {
    "ideal": "netsel::IdealWifiManager",
    "minstrel": "netsel::MinstrelHtWifiManager",
    "thompson": "netsel::ThompsonSamplingWifiManager",
    "constant": "ns3::ConstantRateWifiManager",
}
_BASE_MHZ = {2.4: 2407, 5: 5000, 6: 5950}
_CHANNELS = {
    (2.4, 20): [*range(1, 14)],
    (2.4, 40): [*range(3, 12)],
    (5, 20): [*range(36, 65, 4), *range(100, 145, 4), *range(149, 182, 4)],
    (5, 40): [*range(38, 63, 8), *range(102, 143, 8), *range(151, 176, 8)],
    (5, 80): [42, 58, 106, 122, 138, 155, 171],
    (5, 160): [50, 114, 163],
    (6, 20): [*range(1, 234, 4)],
    (6, 40): [*range(3, 228, 8)],
    (6, 80): [*range(7, 216, 16)],
    (6, 160): [*range(15, 208, 32)],
}
_THERMAL_NOISE_DBM = -101  # In 20 MHz.
# For each MCS, where ns-3 decodes nine in ten full frames. It detects no preamble under 4 dB.
_SNR_DB = (4, 4, 6.5, 9.8, 12.9, 17.1, 18.4, 19.7, 23.8, 25.2, 32.5, 34.4)
_FADE_MARGIN_DB = 3


class Wifi(BaseNetwork, frozen=True, tag="wifi", kw_only=True):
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
        _check_channel(self.band_ghz, self.channel, self.width_mhz)
        if (self.rate_control == "constant") != (self.mcs is not None):
            raise InputError("mcs and rate_control 'constant' go together")
        if self.ofdma and not self.max_ampdu_bytes:
            raise InputError("ofdma needs aggregation, and max_ampdu_bytes is 0")

    @property
    def band_mhz(self) -> tuple[float, float]:
        return _BASE_MHZ[self.band_ghz] + 5 * self.channel, self.width_mhz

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
            _SNR_DB[self.mcs or 0], setting("ThresholdPreambleDetectionModel::Threshold", 4)
        )
        least_dbm = max(
            _THERMAL_NOISE_DBM + setting("WifiPhy::RxNoiseFigure", 7) + snr_db,
            setting("ThresholdPreambleDetectionModel::MinimumRssi", -math.inf),
            setting("WifiPhy::RxSensitivity", -math.inf),
        )
        gain_db = setting("WifiPhy::TxGain", 0) + setting("WifiPhy::RxGain", 0)
        power_dbm = min(self.power_dbm, self.terminal_power_dbm) + gain_db
        return self._budget_db(power_dbm, least_dbm + _FADE_MARGIN_DB)

    def _budget_db(self, power_dbm: float, least_dbm: float) -> float:
        return power_dbm - least_dbm - 10 * math.log10(self.width_mhz / 20)

    @property
    def learns_slowly(self) -> bool:
        return self.rate_control in ("minstrel", "thompson")

    @property
    def picked_models(self) -> list[str]:
        return [RATE_MANAGERS[self.rate_control]] + ["ns3::RrMultiUserScheduler"] * self.ofdma

    def least_warmup_s(self, terminals: int) -> float:
        """Two scans, as the first may miss the beacon, and a margin."""
        return 2 * (2 * scan_ms(terminals) + 200) / 1000


def scan_ms(terminal: int) -> int:
    """How long a Wi-Fi station listens before it associates. All at once would collide."""
    return 120 + terminal // 4 * 20


def _check_channel(band_ghz: float, channel: int, width_mhz: int) -> None:
    if band_ghz not in _BASE_MHZ:
        raise unknown_name("band_ghz", band_ghz, map(str, _BASE_MHZ))
    if (band_ghz, width_mhz) not in _CHANNELS:
        raise InputError(f"width_mhz {width_mhz} does not exist at {band_ghz:g} GHz")
    channels = _CHANNELS[band_ghz, width_mhz]
    if channel not in channels:
        raise unknown_name(
            f"{width_mhz} MHz channel at {band_ghz:g} GHz", channel, map(str, channels)
        )
