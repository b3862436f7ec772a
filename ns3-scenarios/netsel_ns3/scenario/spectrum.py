"""Which LTE carriers and Wi-Fi channels exist, and where they lie in the spectrum."""

from netsel_bridge.errors import InputError, unknown_name

RESOURCE_BLOCKS = {1.4: 6, 3: 15, 5: 25, 10: 50, 15: 75, 20: 100}
UPLINK_EARFCN_OFFSET = 18_000

# FDD band: lowest and highest downlink frequency in MHz, and the EARFCN of the lowest.
_LTE_BANDS = {
    20: (791, 821, 6150),
    8: (925, 960, 3450),
    3: (1805, 1880, 1200),
    1: (2110, 2170, 0),
    7: (2620, 2690, 2750),
}
_WIFI_BASE_MHZ = {2.4: 2407, 5: 5000, 6: 5950}
_WIFI_CHANNELS = {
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


def downlink_earfcn(carrier_mhz: float, bandwidth_mhz: float) -> int:
    if bandwidth_mhz not in RESOURCE_BLOCKS:
        raise unknown_name("bandwidth_mhz", bandwidth_mhz, map(str, RESOURCE_BLOCKS))
    for low_mhz, high_mhz, first_earfcn in _LTE_BANDS.values():
        if low_mhz + bandwidth_mhz / 2 <= carrier_mhz <= high_mhz - bandwidth_mhz / 2:
            return first_earfcn + round(10 * (carrier_mhz - low_mhz))
    bands = ", ".join(f"{low}-{high}" for low, high, _ in _LTE_BANDS.values())
    raise InputError(
        f"carrier_mhz {carrier_mhz:g} with its {bandwidth_mhz:g} MHz fits no band of: {bands}"
    )


def wifi_centre_mhz(band_ghz: float, channel: int, width_mhz: int) -> float:
    if band_ghz not in _WIFI_BASE_MHZ:
        raise unknown_name("band_ghz", band_ghz, map(str, _WIFI_BASE_MHZ))
    if (band_ghz, width_mhz) not in _WIFI_CHANNELS:
        raise InputError(f"width_mhz {width_mhz} does not exist at {band_ghz:g} GHz")
    channels = _WIFI_CHANNELS[band_ghz, width_mhz]
    if channel not in channels:
        raise unknown_name(
            f"{width_mhz} MHz channel at {band_ghz:g} GHz", channel, map(str, channels)
        )
    return _WIFI_BASE_MHZ[band_ghz] + 5 * channel
