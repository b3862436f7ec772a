"""Cells as busy as those of today, for the benchmarks of radio speed and agreement."""

from netsel import Backhaul, Load, Lte, Scenario, Still, Waypoints, Wifi, replace

FIBRE = Backhaul(down_mbps=1000, up_mbps=1000)
OFFICE = Wifi(
    name="office",
    position_m=(10, 0),
    channel=42,
    width_mhz=80,
    spatial_streams=2,
    backhaul=FIBRE,
    load=[Load(terminals=12, down_mbps=10, up_mbps=2)],
)
MACRO = Lte(
    name="macro",
    position_m=(350, 0),
    bandwidth_mhz=20,
    backhaul=FIBRE,
    load=[Load(terminals=12, down_mbps=3, up_mbps=0.3)],
)
_CHANNELS_OF_80_MHZ = (42, 58, 106, 122, 138, 155)


def loaded(cell, terminals: int, down_mbps: float, up_mbps: float, transport="udp", **fields):
    """The rates are those of the whole cell."""
    each = {"down_mbps": down_mbps / terminals, "up_mbps": up_mbps / terminals}
    return replace(cell, load=[Load(terminals=terminals, transport=transport, **each)], **fields)


def narrow(cell: Wifi) -> Wifi:
    return replace(cell, channel=36, width_mhz=20, spatial_streams=1)


def world(*networks, **fields) -> Scenario:
    defaults = {
        "name": "busy",
        "flow_duration_s": 1,
        "drain_s": 0.5,
        "users": [Still(position_m=(0, 0))],
        "traffic_types": ["voice-call", "live-video", "web-browsing", "file-sharing"],
    }
    return Scenario(networks=networks, **defaults | fields)


def five_networks(**fields) -> Scenario:
    cells = [replace(MACRO, name=f"lte-{x}", carrier_mhz=x) for x in (1840, 2140)]
    cells += [replace(OFFICE, name=f"wifi-{x}", channel=x) for x in _CHANNELS_OF_80_MHZ[:3]]
    return world(*cells, **fields)


def walk_past_hotspots(**fields) -> Scenario:
    """Six stand 60 m apart, and each reaches 44 m. The walk takes 170 flows."""
    hotspots = [
        replace(OFFICE, name=f"wifi-{channel}", channel=channel, position_m=(60 * index, 10))
        for index, channel in enumerate(_CHANNELS_OF_80_MHZ)
    ]
    walk = Waypoints(points_m=[(-30, 0), (330, 0)], speed_mps=1.4)
    return world(*hotspots, users=[walk], **fields)
